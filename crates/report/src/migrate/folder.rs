//! A migration's folder: each suite's capture and trust files, the report and the results.

use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use postroad_audit::migrate::{CAPTURE_FILE, Progress, Request, RequestError, Summary};
use postroad_files::{FileError, OutputSet};
use postroad_station::{Mode, Suite};

use crate::trust_folder::{self, TRUST_FOLDER, refuse_foreign};

/// The default of `simulate`, so that both commands suggest the same check.
const USUAL_CLOCK_BOUND_MS: u128 = 5;

/// `results.json`. The keys of a lone suite's result are also the document's own.
#[derive(serde::Serialize)]
struct Results<'a> {
    format: u32,
    #[serde(flatten)]
    lone: Option<&'a Summary>,
    results: &'a [Summary],
}

/// Migrates into `out`, whole or not at all. Gives each suite's summary, and the text of `results.json`.
pub fn run_into(
    out: &Path,
    request: &Request,
    cancel: &AtomicBool,
    progress: impl FnMut(Progress),
) -> Result<(Vec<Summary>, String), RequestError> {
    let suites = request.suites();
    let subfolders = Vec::from_iter(suites.iter().map(|&suite| subfolder(suite, suites.len())));
    for subfolder in &subfolders {
        check_trust_folder(&out.join(subfolder))?;
    }
    let mut files = OutputSet::replacing(out)?;
    let outputs = subfolders.iter();
    let outputs = outputs.map(|subfolder| files.stream(subfolder.join(CAPTURE_FILE)));
    let migrations = request.run(outputs.collect::<Result<_, _>>()?, cancel, progress)?;

    let mut summaries = Vec::new();
    for (migrated, subfolder) in migrations.into_iter().zip(&subfolders) {
        files.adopt(migrated.output)?;
        add_trust_files(&migrated.trust_files, subfolder, &mut files)?;
        summaries.push(migrated.summary);
    }
    let results = Results {
        format: 1,
        lone: match &summaries[..] {
            [lone] => Some(lone),
            _ => None,
        },
        results: &summaries,
    };
    let json = serde_json::to_string_pretty(&results);
    let json = json.map_err(|error| FileError::new(out, error))? + "\n";
    let page = super::page(
        &summaries,
        &title(request.captures()),
        request.sender.key_margin,
    );
    files.add("report.html", page)?;
    files.add("results.json", &json)?;
    if cancel.load(Ordering::Relaxed) {
        return Err(RequestError::Interrupted);
    }
    files.commit()?;
    Ok((summaries, json))
}

fn title(captures: &[PathBuf]) -> String {
    let first = captures[0].file_name().unwrap_or_default();
    match captures.len() - 1 {
        0 => first.to_string_lossy().into_owned(),
        more => format!("{} and {more} more", first.display()),
    }
}

/// Within `--out`. A lone suite has none, and several have one each.
pub fn subfolder(suite: Suite, suites: usize) -> PathBuf {
    match suites {
        1 => PathBuf::new(),
        // Windows allows no colon in a name.
        _ => suite.to_string().replace(':', "-").into(),
    }
}

fn add_trust_files(
    trust_files: &[(String, Vec<u8>)],
    subfolder: &Path,
    files: &mut OutputSet,
) -> Result<(), FileError> {
    if subfolder.as_os_str().is_empty() {
        return trust_folder::add_trust_files(trust_files, files);
    }
    // A suite's own folder always gets the same files, so none of an earlier run's can be left over.
    let trust = subfolder.join(TRUST_FOLDER);
    trust_files
        .iter()
        .try_for_each(|(name, bytes)| files.add(trust.join(name), bytes))
}

/// The command that verifies the migration in `folder` at the suite's protection.
pub fn check_command(suite: Suite, key_margin: Duration, folder: &Path) -> String {
    // Without a bound, `verify` ignores tags. The senders share one clock, so any bound holds, but one that reaches
    // their key margin makes tags count as late.
    let bound_ms = USUAL_CLOCK_BOUND_MS.min(key_margin.as_millis().saturating_sub(1));
    let clock_bound = match suite.mode() {
        Mode::Tesla => format!(" --clock-bound {bound_ms}"),
        _ => String::new(),
    };
    format!(
        "postroad verify {} --trust {} --require {}{clock_bound}",
        folder.join(CAPTURE_FILE).display(),
        folder.join(TRUST_FOLDER).display(),
        suite.protection()
    )
}

/// Refuses a folder whose `trust` no migration wrote.
fn check_trust_folder(folder: &Path) -> Result<(), FileError> {
    let problem =
        "these trust files are not a migration's, and would be replaced; choose another --out";
    refuse_foreign(folder, CAPTURE_FILE, problem)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn suggested_bound_ms(key_margin_ms: u64) -> f64 {
        let suite = "tesla:falcon-512".parse().unwrap();
        let command = check_command(
            suite,
            Duration::from_millis(key_margin_ms),
            Path::new("out"),
        );
        command
            .split_once("--clock-bound ")
            .unwrap()
            .1
            .parse()
            .unwrap()
    }

    #[test]
    fn the_suggested_clock_bound_is_below_the_key_margin() {
        assert_eq!([5, 6, 40].map(suggested_bound_ms), [4.0, 5.0, 5.0]);
    }

    #[test]
    #[cfg(feature = "sim")]
    fn the_usual_clock_bound_is_the_simulators() {
        let simulated_ms = postroad_sim::Scenario::default().security.clock_bound_ms;
        assert_eq!(suggested_bound_ms(40), simulated_ms);
    }
}
