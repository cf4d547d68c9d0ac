//! `memory_brief`.

use mnemo_agent::Audience;

use super::call::{Answer, Call};
use crate::catalogue::PART;
use crate::refusal::Refusal;

impl Call {
    pub(super) fn brief(&self) -> Answer {
        let number = self.arguments.number(PART)?.unwrap_or(1).max(1);
        let brief = mnemo_agent::brief(self.local(), self.memory(), &Audience::OtherAgent)?;
        let count = brief.parts().len();
        let Some(part) = brief.parts().get(number - 1) else {
            return Err(Refusal::new(
                format!("the brief ends with part {count}"),
                "leave part out to start again",
            ));
        };
        if number == 1 {
            brief.count_use(self.local(), self.memory().project());
        }
        let mut result = vec![part.clone()];
        if number < count {
            result.push(format!(
                "The brief goes on: call memory_brief with part {}.",
                number + 1
            ));
        }
        Ok(result)
    }
}
