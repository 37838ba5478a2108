/*
 * Frames come in the page's order, each before its callees. Shares and zooming go by their exact
 * weights, as errors in the rounded widths would add up.
 */
#include "report/format/flame/script.h"

const char flame_script[] =
	"const get=s=>document.querySelector(s),all=s=>[...document.querySelectorAll(s)],\n"
	"frames=all('g>svg'),root=frames[0],names=get('metadata').textContent.toLowerCase()"
	".split('\\n'),\n"
	"unit=+get('metadata').dataset.unit,result=get('#result'),\n"
	"column=get('text').getComputedTextLength()/get('text').getNumberOfChars(),\n"
	"box=document.createElementNS('http://www.w3.org/1999/xhtml','input'),rows={};\n"
	"let shown=root;\n"

	/* The longest form of the name that fits; failing that, the start of the shortest. */
	"function label(f,pixels){\n"
	"let room=Math.floor((pixels-8)/column);\n"
	"return room<4?'':f.forms.find(s=>s.length<=room)??"
	"f.forms[f.forms.length-1].replace(/^\\.\\./,'').slice(0,room-2)+'..'}\n"

	"function zoom(to){\n"
	"let page=document.documentElement.clientWidth||innerWidth;\n"
	"shown=to;\n"
	"for(let f of frames){\n"
	"let left=Math.max(f.left,to.left),\n"
	"part=Math.max(Math.min(f.left+f.weight,to.left+to.weight)-left,0)/to.weight||0;\n"
	"f.style.display=part?'':'none';\n"
	"f.style.opacity=f.row>to.row?.5:1;\n"
	"f.setAttribute('x',((left-to.left)/to.weight*100||0)+'%');\n"
	"f.setAttribute('width',part*100+'%');\n"
	"f.label.textContent=label(f,part*page)}}\n"

	/* The weight of a call that is not drawn, as far as its stacks hold a match. */
	"function matched([name,own,...calls],hits,within){\n"
	"within=within||hits[name];\n"
	"return calls.reduce((sum,call)=>sum+matched(call,hits,within),within?own:0)}\n"

	/* A match within a match counts once. Only what was drawn by lot is uncertain. */
	"function search(){\n"
	"let text=box.value.toLowerCase(),has=name=>text!=''&&name.includes(text),\n"
	"hits=names.map(has),drawn=0,narrow=0,percent=w=>root?100*w/root.weight||0:0;\n"
	"for(let f of frames){\n"
	"let covered=f.caller?.covered;\n"
	"if(f.calls){\n"
	"let weight=f.calls.reduce((sum,call)=>sum+matched(call,hits),0);\n"
	"f.mark.setAttribute('width',(Math.min(weight/f.weight,1)*100||0)+'%');\n"
	"if(!covered)narrow+=weight\n"
	"}else{\n"
	"let hit=f!=root&&has(f.forms[0].toLowerCase());\n"
	"f.style.fill=hit?'#e6e':'';\n"
	"f.covered=covered||hit;\n"
	"if(hit&&!covered)drawn+=f.weight}}\n"
	"result.textContent=text&&`Matched: ${Math.min(percent(drawn+narrow),100).toFixed(2)}%`+\n"
	"(unit?` \\xb1 ${percent(3*Math.sqrt(unit*(narrow+unit))).toFixed(2)}`:'')}\n"

	"for(let f of frames){\n"
	"let lines=tag=>f.querySelector(tag)?.textContent.split('\\n')??[];\n"
	"f.forms=[lines('title')[0],...lines('desc')];\n"
	"f.label=f.querySelector('text');\n"
	"f.row=f.y.baseVal.value/f.height.baseVal.value;\n"
	"f.weight=+f.dataset.weight;\n"
	"f.caller=rows[f.row+1];\n"
	"rows[f.row]=f;\n"
	"f.left=f.free=f.caller?.free??0;\n"
	"if(f.caller)f.caller.free+=f.weight;\n"
	"if(f.dataset.calls){\n"
	"f.calls=JSON.parse(f.dataset.calls);\n"
	"f.mark=f.insertBefore(f.querySelector('rect').cloneNode(),f.label);\n"
	"f.mark.style.fill=f.mark.style.stroke='#e6e';\n"
	"f.querySelector('.gap')?.remove()}\n"
	"f.onclick=()=>zoom(f)}\n"

	/* The search floats above the frames, and stays in sight in a tall graph. */
	"const floating=[get('foreignObject'),result];\n"
	"floating[0].append(box);\n"
	"document.documentElement.append(...floating);\n"
	"onscroll=()=>floating.forEach(e=>e.style.transform=`translateY(${scrollY}px)`);\n"
	"box.placeholder='Search (/)';\n"
	"box.oninput=search;\n"
	"onresize=()=>zoom(shown);\n"
	"onkeydown=e=>{\n"
	"if(e.key=='/'&&e.target!=box){e.preventDefault();box.focus();box.select()}\n"
	"if(e.key=='Enter')box.blur();\n"
	"if(e.key=='Escape'&&!e.repeat){\n"
	"if(e.target!=box)zoom(root);\n"
	"box.value='';box.blur();search()}};\n"
	"zoom(root);search()\n";
