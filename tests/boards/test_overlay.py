"""On overlayfs, a file that was copied up keeps the inode number of the one that it covers."""

from shared import Job, SharedBoot, on_boards

FLAGS = {"id": "-Wl,--build-id", "bare": "-Wl,--build-id=none"}
MOUNT = """
insmod /lib/modules/overlay.ko && touch loaded
mkdir rom rw top && mount -t tmpfs rom rom && mount -t tmpfs rw rw && mkdir rw/upper rw/work
for kind in id bare; do
    for name in chmod touch late; do cp first.$kind rom/$name.$kind; done
    for name in covered held; do cp first.$kind.so rom/$name.$kind; done
    cp other.$kind rom/written.$kind
done
mount -t overlay -o lowerdir=rom,upperdir=rw/upper,workdir=rw/work overlay top
"""
RUN = "prof run -g -F 249 --format folded -o out {} >/dev/null && cat out"
ATTACH = """
mkfifo ready; {0} >ready & read pid <ready; rm ready
{1} || exit
""" + RUN.format("-p $pid -- {2}") + "; status=$?; kill $pid; exit $status"
WAIT = "./other.id 1"


def steps_for(kind):
    # The kernel lets nobody write to a program that runs, but a library is not protected.
    cover = f"cat other.{kind}.so >top/{{}}.{kind}"
    load = f"./swapper 100 top/{{}}.{kind} true"
    return {
        "written": f"cat first.{kind} >top/written.{kind}; " + RUN.format(f"top/written.{kind} 1"),
        "chmod": f"chmod 700 top/chmod.{kind}; " + RUN.format(f"top/chmod.{kind} 1"),
        "recorded": f"touch top/touch.{kind}; prof record -g top/touch.{kind} 1 >/dev/null && "
        "prof report --format folded",
        "late": ATTACH.format(f"top/late.{kind} 100", f"chmod 700 top/late.{kind}", WAIT),
        "covered": ATTACH.format(load.format("covered"), cover.format("covered"), WAIT),
        "held": ATTACH.format(load.format("held"), ":", f"sh -c '{WAIT}; {cover.format('held')}'"),
    }


@on_boards("x86_64", "armv7")
class Overlay(SharedBoot):
    @classmethod
    def job(cls):
        tools, steps = cls.board.tools, {"mount": MOUNT}
        files = {"swapper": tools.compile("swapper.c"), **tools.runtime()}
        for kind, flag in FLAGS.items():
            for name, level in (("first", "-O1"), ("other", "-O0")):
                flags = "-g", level, f"-DNAME={name}", flag
                files[f"{name}.{kind}"] = tools.compile("spin.c", "-static", *flags)
                files[f"{name}.{kind}.so"] = tools.compile("plugin.c", "-shared", "-fPIC", *flags)
            steps.update({f"{name} {kind}": step for name, step in steps_for(kind).items()})
        steps["unmount"] = "sleep 1; umount top rw rom; [ ! -e loaded ] || rmmod overlay"
        return Job(steps, files=files, modules=["overlay"])

    def assert_named(self, *names):
        for step in (f"{name} {kind}" for name in names for kind in FLAGS):
            with self.subTest(step):
                self.assertRegex(self.output_of(step), ";main;(plugin_run;)?first")
                self.assertNotIn(";other", self.output_of(step))

    def test_a_program_that_was_copied_up_has_names_and_stacks(self):
        self.assert_named("written", "chmod", "recorded")

    def test_so_has_one_that_was_copied_up_as_it_ran(self):
        self.assert_named("late", "held")

    def test_a_build_that_covers_the_running_one_lends_it_no_names(self):
        for kind in FLAGS:
            self.assertNotRegex(self.output_of(f"covered {kind}"), ";other|;internal")
            self.assertIn(f"covered.{kind}+0x", self.output_of(f"covered {kind}"))
