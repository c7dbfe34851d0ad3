//! Makes one concrete run, and leaves in its inputs exactly what it drew.

use invar_base::{Fuel, Int};
use invar_ir::{Inputs, Repeat};

use super::values::{Domain, Values, learn};
use super::{Tester, Witness};
use crate::execution::{Progress, advance};
use crate::liveness::Liveness;
use crate::machine::{Drawn, Environment, Machine, Request, TICKS_PER_UNIT, Variation};
use crate::tape::Cursors;

/// What it costs to copy, change and trim one repeat of the inputs.
const TICKS_PER_REPEAT: u64 = 12;

pub(super) struct Runner<'a> {
    pub tester: &'a Tester<'a>,
    pub machine: Machine<'a>,
    pub fuel: &'a Fuel,
    /// The inputs come from elsewhere, so the domains of their streams are not yet known.
    pub learns_always: bool,
    liveness: Liveness,
}

/// Gives the inputs, and adds to them where they run out.
struct Recorder<'a, 'b> {
    inputs: &'a mut Inputs,
    cursors: Cursors,
    tester: &'a Tester<'a>,
    learns_always: bool,
    /// With none, it adds the value nearest to 0.
    values: Option<&'a mut Values<'b>>,
}

impl Environment for Recorder<'_, '_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        let stream = request.stream;
        if self.learns_always {
            learn(&mut self.tester.domains.borrow_mut(), self.tester.program, request);
        }
        loop {
            if let Some((value, count)) = self.cursors.next(self.inputs, stream, request.may_repeat)
            {
                return Drawn::Value(value, count);
            }
            learn(&mut self.tester.domains.borrow_mut(), self.tester.program, request);
            let repeats = self.inputs.streams.entry(stream).or_default();
            repeats.push(match &mut self.values {
                Some(values) => {
                    values.next(stream, &Domain::of(self.tester.program, request), repeats)
                }
                None => Repeat { value: request.admit(Int::ZERO), count: 1 << 60 },
            });
        }
    }
}

impl<'a> Runner<'a> {
    pub fn new(tester: &'a Tester<'a>, fuel: &'a Fuel) -> Self {
        let machine = Machine::new(tester.program, tester.code, Variation::default());
        fuel.charge(machine.cost());
        Self { tester, machine, fuel, learns_always: false, liveness: Liveness::default() }
    }

    pub async fn run(
        &mut self,
        inputs: &mut Inputs,
        mut values: Option<&mut Values<'_>>,
        budget: u64,
    ) -> Progress {
        let (tester, machine) = (self.tester, &mut self.machine);
        let start = machine.start(inputs.entry);
        if let Some(probes) = &mut machine.probes {
            probes.clear();
        }
        if let Some(values) = &mut values {
            values.begin_run();
        }
        let (cursors, learns_always) = (Cursors::default(), self.learns_always);
        let mut recorder = Recorder { inputs, cursors, tester, learns_always, values };
        let wanted = |check| tester.wants(check);
        let progress =
            advance(machine, &mut recorder, &mut self.liveness, budget, wanted, self.fuel).await;
        let repeats: usize =
            recorder.inputs.streams.values().map(|repeats| 6 + repeats.len()).sum();
        recorder.cursors.trim(recorder.inputs, &machine.state);
        self.fuel.charge((100 + start + TICKS_PER_REPEAT * repeats as u64) / TICKS_PER_UNIT);
        progress
    }

    /// The last run, as the witness of a failure.
    pub fn witness(&self, inputs: Inputs, progress: &Progress) -> Witness {
        Witness::new(inputs, progress.ticks, &self.machine.state)
    }

    /// Passes on what the last run found.
    pub async fn report(&self, inputs: &Inputs, progress: &Progress) {
        for (check, _) in progress.failures().filter(|&(check, _)| self.tester.wants(check)) {
            self.tester.report(check, self.witness(inputs.clone(), progress), self.fuel).await;
        }
        progress.end.into_iter().for_each(|end| self.tester.note_end(inputs.entry, end));
    }
}
