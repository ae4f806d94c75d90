//! What a script sees of a provider's [`Fault`].

use std::ptr;

use super::contract::{Cause, Fault, Provider};
use crate::foreign::context::Thrown;
use crate::foreign::failure::{Account, Failure, Operation, guard};
use crate::heap::Value;
use crate::vm::{Departure, Outcome, Problem, Standard, Vm};

const MOST_ERRORS_IN_A_CHAIN: usize = 32;

/// One operation of one provider.
pub(super) struct Attempt<'a, P> {
    pub provider: &'a P,
    pub language: &'a str,
    pub operation: Operation,
    /// Its number, if it may call back.
    pub callbacks: Option<u64>,
}

impl<P: Provider> Attempt<'_, P> {
    /// Runs the operation, with all that may touch the provider's handles and errors, and signals its failure.
    #[inline]
    pub fn run(&self, vm: &mut Vm, run: impl FnOnce(&mut Vm) -> Result<Outcome, Fault<P::Error>>) -> Outcome {
        let outcome = guard(|| run(vm).or_else(|fault| self.signal(vm, fault)));
        outcome.unwrap_or_else(|failure| {
            self.operation.conclude_in(self.language, vm, self.operation.name(), failure, self.callbacks)
        })
    }

    #[cold]
    fn signal(&self, vm: &mut Vm, fault: Fault<P::Error>) -> Result<Outcome, Failure> {
        match fault {
            Fault::Foreign(error) => Ok(self.chain(vm, &error, &mut Vec::new()).and_then(|it| Err(vm.signal(it)))),
            Fault::Callback(error) => Err(error.into()),
            Fault::Unsupported => Ok(Err(vm.fail(format!(
                "the {} value does not support this `{}`",
                self.language,
                self.operation.name()
            )))),
        }
    }

    /// The `ForeignError` of `error`, which is a cause of each of `effects`.
    fn chain(&self, vm: &mut Vm, error: &P::Error, effects: &mut Vec<*const P::Error>) -> Outcome {
        effects.push(error);
        let description = self.provider.describe_failure(error);
        let cause = match description.cause {
            Some(Cause::Foreign(cause))
                if effects.len() < MOST_ERRORS_IN_A_CHAIN && !effects.contains(&ptr::from_ref(cause)) =>
            {
                self.chain(vm, cause, effects)?
            }
            Some(Cause::Callback(cause)) => match Thrown::by(cause, vm, self.callbacks) {
                Some(Departure::Escape(escape)) if let Ok(original) = escape.cause => original,
                _ => vm.new_error(vm.realm.object(Standard::Error).value(), Problem::text(cause.message().to_owned())),
            },
            _ => Value::NULL,
        };
        let account = Account {
            language: self.language,
            category: description.category.as_deref(),
            foreign_category: description.foreign_category.as_deref(),
            message: description.message.as_deref(),
            cause,
        };
        let mut diagnostic = format!("`{}` failed in {}", self.operation.name(), self.language);
        let words = [account.foreign_category.or(account.category), account.message];
        diagnostic.extend(words.into_iter().flatten().flat_map(|words| [": ", words]));
        self.operation.error(vm, &account, diagnostic)
    }
}
