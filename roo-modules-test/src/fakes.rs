//! Makes events of check objects, and prints them.

use roo_modules::{
    Event, Module, Parallel, ParallelSource, Parameters, Result, Verdict, register_module, register_source,
};
use roo_scribes_test::{ChkClass, ChkId};

struct RooFakeInput {
    numbers: Vec<u32>,
}
register_source!(RooFakeInput, "Makes events that hold only an ID; each ten numbers are one run");

impl ParallelSource for RooFakeInput {
    fn new(parameters: &mut Parameters) -> Self {
        Self { numbers: parameters.get("numbers", vec![1, 2, 13], "The numbers of the events") }
    }

    fn open(&mut self) -> Result<u64> {
        Ok(self.numbers.len() as u64)
    }

    fn read(&self, event: &mut Event) -> Result<()> {
        let number = self.numbers[event.index() as usize];
        let id = ChkId { run: number / 10 + 1, event: number };
        event.set_run(Some(id.run.into()));
        Ok(event.put("id", id)?)
    }
}

struct RooFakeScribeChk {
    single: String,
    list: String,
    target: String,
    count: usize,
    first: usize,
    reversed: bool,
}
register_module!(RooFakeScribeChk, "Makes check objects, numbered from 100 times the event's number");

impl Parallel for RooFakeScribeChk {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            single: parameters.get("single", "single".into(), "The key of the single object, or {} for none"),
            list: parameters.get("list", "list".into(), "The key of the list"),
            target: parameters.get("target", "list".into(), "The key of the list that they all refer to"),
            count: parameters.get("count", 10, "The length of the list"),
            first: parameters.get("first", 1, "The last digits of its first object's number"),
            reversed: parameters.get("reversed", false, "Whether its numbers descend"),
        }
    }

    fn event(&self, event: &mut Event) -> Result<Verdict> {
        let base = event.get::<ChkId>("id")?.event as usize * 100;
        let target = event.pointers(&self.target)?;
        if !self.single.is_empty() {
            event.put(&self.single, ChkClass::new((base + 99) as i32, target.to(0)))?;
        }
        let object = |at| {
            let number = base + self.first + if self.reversed { self.count - 1 - at } else { at };
            ChkClass::new(number as i32, target.to((at + 1) % self.count))
        };
        event.put_list(&self.list, (0..self.count).map(object))?;
        Ok(Verdict::Pass)
    }
}

struct RooFakeReadChk {
    keys: Vec<String>,
    brief: bool,
}
register_module!(RooFakeReadChk, "Prints check objects");

impl Module for RooFakeReadChk {
    fn new(parameters: &mut Parameters) -> Self {
        Self {
            keys: parameters.get("keys", vec!["single".into(), "list".into()], "The keys to print"),
            brief: parameters.get("brief", false, "Whether to print only who refers to whom"),
        }
    }

    fn event(&mut self, event: &mut Event) -> Result<Verdict> {
        let name = |id: &ChkId| format!("event {}:{}", id.run, id.event);
        let mut text = event.get("id").map_or("event without ID".to_owned(), name);
        let (before_key, before_object) = if self.brief { (", ", " ") } else { ("\n  ", "\n    ") };
        for key in &self.keys {
            text += &format!("{before_key}{key}");
            if !event.contains::<ChkClass>(key) {
                text += " absent";
                continue;
            }
            for object in event.list(key).or_else(|_| event.get(key).map(std::slice::from_ref))? {
                text += before_object;
                text += &if self.brief { ChkClass::link(object, event)? } else { object.describe(event)? };
            }
        }
        println!("{text}");
        Ok(Verdict::Pass)
    }
}
