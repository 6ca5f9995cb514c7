use roo_modules::{Event, ParallelSource, Parameters, Result, register_module};

struct Gun;
register_module!(Gun, "Shoots particles");

impl ParallelSource for Gun {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn open(&mut self) -> Result<u64> {
        Ok(1)
    }

    fn read(&self, _: &mut Event) -> Result<()> {
        Ok(())
    }
}

fn main() {}
