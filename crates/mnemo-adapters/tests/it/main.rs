//! What is written into each agent's files, and what is read from them.

mod own_memory;
mod set_up;

use mnemo_adapters::Agent;

fn agent(name: &str) -> Agent {
    name.parse().unwrap()
}
