//! Allows one command in the local settings file that Claude Code reads here. No other byte changes.

use mnemo_host::{Checkout, Host};
use mnemo_settings::Placement;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let host = Host::from_process()?;
    let mut file = Placement::of(&host, &Checkout::locate(&host)).open()?;
    let (allow, rule) = (["permissions", "allow"], "Bash(make test)");
    let rules = file.get(&allow).unwrap_or_default();
    if !rules
        .as_array()
        .is_some_and(|rules| rules.contains(&rule.into()))
    {
        file.push(&allow, rule)?;
    }
    file.save()?;
    println!("{}: {}", file.path(), file.text());
    Ok(())
}
