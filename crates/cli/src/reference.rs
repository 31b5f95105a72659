//! Keeps `docs/commands.md` true to the parser, and the parser true to what has been released.

#![cfg(all(
    feature = "sim",
    feature = "audit",
    feature = "assess",
    feature = "pki",
    feature = "tls",
    feature = "live"
))]

use std::fmt::Write;
use std::{env, fs};

use clap::{Arg, Command, CommandFactory};

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/commands.md");
/// What stands before this line is written by hand.
const MARK: &str =
    "<!-- The rest comes from the parser: POSTROAD_UPDATE=1 cargo test --bin postroad -->\n";

/// Every command that does something, under its full name.
fn commands() -> Vec<(String, Command)> {
    fn leaves(name: String, command: &Command) -> Vec<(String, Command)> {
        let below = command.get_subcommands();
        let below = below.filter(|it| !it.is_hide_set() && it.get_name() != "help");
        let below: Vec<_> = below
            .flat_map(|it| leaves(format!("{name} {}", it.get_name()), it))
            .collect();
        match below.is_empty() {
            true => vec![(name, command.clone())],
            false => below,
        }
    }
    let mut root = crate::Cli::command();
    root.build();
    leaves("postroad".into(), &root)
}

fn arguments(command: &Command) -> impl Iterator<Item = &Arg> {
    let all = command.get_arguments();
    all.filter(|it| !it.is_hide_set() && it.get_id() != "help")
}

fn row(argument: &Arg) -> String {
    let help = argument.get_long_help().or(argument.get_help());
    let mut help = help
        .unwrap_or_else(|| panic!("{argument} has no help"))
        .to_string();
    if argument.get_action().takes_values() {
        let values = argument.get_possible_values();
        let names: Vec<_> = values.iter().map(|value| value.get_name()).collect();
        if !names.is_empty() {
            write!(help, " [one of: {}]", names.join(", ")).unwrap();
        }
        let defaults = argument.get_default_values().join(", ".as_ref());
        if !defaults.is_empty() && !argument.is_hide_default_value_set() {
            write!(help, " [default: {}]", defaults.display()).unwrap();
        }
    }
    let cell = |text: String| text.replace('|', "\\|").replace('\n', " ");
    let name = argument.to_string().replace(['<', '>'], "");
    format!("| `{}` | {} |\n", cell(name), cell(help))
}

fn generated() -> String {
    let mut page = String::new();
    for (name, mut command) in commands() {
        let about = command.get_long_about().or(command.get_about());
        let about = about
            .unwrap_or_else(|| panic!("{name} has no help"))
            .to_string();
        let usage = command.render_usage().to_string().replace("Usage: ", "");
        let usage = usage.replace(['<', '>'], "");
        write!(page, "\n## {name}\n\n{about}\n\n    {usage}\n\n").unwrap();
        page += "| Argument | Meaning |\n|---|---|\n";
        page.extend(arguments(&command).map(row));
    }
    page
}

#[test]
fn the_command_reference_is_up_to_date() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (introduction, rest) = page.split_once(MARK).unwrap();
    match env::var_os("POSTROAD_UPDATE") {
        Some(_) => fs::write(PAGE, [introduction, MARK, &generated()].concat()).unwrap(),
        None => assert!(rest == generated(), "docs/commands.md is stale: {MARK}"),
    }
}

#[test]
fn every_released_flag_is_still_taken() {
    let commands = commands();
    let releases = [
        include_str!("../tests/released/flags.txt"),
        include_str!("../tests/released/flags_2.txt"),
    ];
    for line in releases.into_iter().flat_map(str::lines) {
        let (name, flags) = line.split_once(':').unwrap();
        let found = commands.iter().find(|(known, _)| known == name);
        let (_, command) = found.unwrap_or_else(|| panic!("{name} is gone"));
        for flag in flags.split_whitespace() {
            // A flag that takes a value ends in `=`.
            let long = flag.trim_matches(['-', '=']);
            let takes_value = flag.ends_with('=');
            let is_it = |argument: &Arg| {
                let aliases = argument.get_all_aliases().unwrap_or_default();
                (argument.get_long() == Some(long) || aliases.contains(&long))
                    && argument.get_action().takes_values() == takes_value
            };
            assert!(command.get_arguments().any(is_it), "{name} {flag} is gone");
        }
    }
}
