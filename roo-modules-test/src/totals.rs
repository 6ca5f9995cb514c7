//! Modules that make results and run records, and ask for those of their inputs.

use roo_modules::rand::RngExt;
use roo_modules::{
    Axis, Counter, Event, Histogram, Parallel, Parameters, Result, Run, Setup, Verdict, register_module,
};
use roo_scribes_test::ChkId;

struct RooChkWeigh {
    factor: f64,
    numbers: Histogram,
    even: Counter,
}
register_module!(RooChkWeigh, "Scales the weight, and fills results with the events' numbers");

impl Parallel for RooChkWeigh {
    fn new(parameters: &mut Parameters) -> Self {
        let high = parameters.get("high", 100.0, "Where the histogram ends");
        Self {
            factor: parameters.get("factor", 1.0, "What the weight is multiplied by"),
            numbers: parameters.histogram("numbers", Axis::regular(10, 0.0, high)),
            even: parameters.counter("even"),
        }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        event.scale_weight(self.factor);
        let number = event.get::<ChkId>("id")?.event;
        self.numbers.fill(number, event.weight());
        self.even.add(number.is_multiple_of(2).into());
        Ok(Verdict::Pass)
    }
}

struct RooChkDice;
register_module!(RooChkDice, "Prints a random number for each event");

impl Parallel for RooChkDice {
    fn new(_: &mut Parameters) -> Self {
        Self
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        println!("dice {} {}", event.get::<ChkId>("id")?.event, event.rng().random::<u32>());
        Ok(Verdict::Pass)
    }
}

struct RooChkLumi {
    luminosity: Option<f64>,
}
register_module!(RooChkLumi, "Gives each run a luminosity, or prints those of its inputs");

impl Parallel for RooChkLumi {
    fn new(parameters: &mut Parameters) -> Self {
        Self { luminosity: parameters.get("luminosity", None, "That of each run; auto prints") }
    }

    fn begin_job(&mut self, setup: &mut Setup) -> Result<()> {
        if self.luminosity.is_none() {
            println!("luminosity {:?}", setup.run_records::<f64>("luminosity")?);
        }
        Ok(())
    }

    fn begin_run(&self, run: &mut Run) -> Result<()> {
        self.luminosity.map_or(Ok(()), |luminosity| run.put("luminosity", &luminosity))
    }

    fn event(&self, _: &mut Event) -> Result<Verdict> {
        Ok(Verdict::Pass)
    }
}
