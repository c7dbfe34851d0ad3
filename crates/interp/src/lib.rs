//! The reference semantics of the IR, and what is built on running programs: the `testing` engine
//! ([`test()`]), the shrinking and re-checking of violations ([`shrink()`], [`replay()`]), plain
//! runs ([`run()`]), traces ([`Tracer`]) and a window on executions for testing other engines
//! ([`observe()`]).

mod arrival;
mod calls;
mod code;
mod complete;
mod eval;
mod execution;
mod given;
mod liveness;
mod machine;
mod memory;
mod observe;
mod printing;
mod reach;
mod replay;
mod run;
mod tape;
mod testing;
mod trace;
mod value;
mod words;

pub use arrival::{Arrival, Home, PassedBlock, PassedPointer, Region};
pub use complete::{Contents, complete};
pub use given::{MemberValue, PassedCell, PassedMember};
pub use observe::{View, observe};
pub use replay::{Draw, DrawnCell, Holder, Violation, replay};
pub use run::{Console, Outcome, run};
pub use testing::{shrink, test};
pub use trace::Tracer;
