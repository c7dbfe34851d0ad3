//! How work is measured and suspended.
//!
//! Long work is an `async` function that awaits [`Fuel::burn`] at coarse points. A [`Task`] polls
//! it by hand, one slice of fuel at a time. Nothing here reads a clock, so equal fuel gives equal
//! results on every machine.

use std::cell::Cell;
use std::future::{Future, poll_fn};
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

/// The account that one task draws on. A unit is about ten nanoseconds of native work: the time
/// of one interpreted statement.
#[derive(Clone, Debug, Default)]
pub struct Fuel(Rc<Account>);

#[derive(Debug, Default)]
struct Account {
    granted: Cell<u64>,
    spent: Cell<u64>,
}

impl Fuel {
    /// Pays for work, and suspends until the account is out of debt.
    pub async fn burn(&self, amount: u64) {
        self.charge(amount);
        poll_fn(|_| if self.is_overdrawn() { Poll::Pending } else { Poll::Ready(()) }).await
    }

    /// Pays for work from code that cannot suspend. The next [`Fuel::burn`] settles the debt.
    pub fn charge(&self, amount: u64) {
        self.0.spent.set(self.spent().saturating_add(amount));
    }

    pub fn spent(&self) -> u64 {
        self.0.spent.get()
    }

    fn is_overdrawn(&self) -> bool {
        self.spent() > self.0.granted.get()
    }
}

/// Work that runs when it is given fuel, and never starts over. Dropping it cancels it.
pub struct Task<'a, T> {
    fuel: Fuel,
    work: Pin<Box<dyn Future<Output = T> + 'a>>,
}

impl<'a, T> Task<'a, T> {
    pub fn new<F: Future<Output = T> + 'a>(work: impl FnOnce(Fuel) -> F) -> Self {
        let fuel = Fuel::default();
        Self { work: Box::pin(work(fuel.clone())), fuel }
    }

    /// Grants more fuel and works until it is spent. Must not be called again after a result.
    pub fn advance(&mut self, amount: u64) -> Option<T> {
        let granted = &self.fuel.0.granted;
        granted.set(granted.get().saturating_add(amount));
        match self.work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
            Poll::Ready(result) => Some(result),
            Poll::Pending => None,
        }
    }

    /// Works to the end, whatever it costs.
    pub fn finish(mut self) -> T {
        self.advance(u64::MAX).expect("a task suspends only for fuel")
    }

    pub fn spent(&self) -> u64 {
        self.fuel.spent()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn counting(progress: &Cell<u32>) -> Task<'_, u32> {
        Task::new(|fuel| async move {
            for _ in 0..10 {
                fuel.burn(7).await;
                progress.set(progress.get() + 1);
            }
            progress.get()
        })
    }

    #[test]
    fn progress_depends_on_the_total_and_not_on_the_slices() {
        let (whole, sliced) = (Cell::new(0), Cell::new(0));
        assert_eq!(counting(&whole).advance(30), None);
        let mut task = counting(&sliced);
        for _ in 0..30 {
            assert_eq!(task.advance(1), None);
        }
        assert_eq!((whole.get(), sliced.get()), (4, 4));
        assert_eq!(task.finish(), 10);
    }
}
