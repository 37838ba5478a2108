//! Spins in a function of a module.
mod engine {
    #[inline(never)]
    pub fn stir(turns: u32) {
        for turn in 0..turns {
            unsafe { std::ptr::read_volatile(&turn) };
        }
    }
}

fn main() {
    engine::stir(100_000_000 * std::env::args().count() as u32);
}
