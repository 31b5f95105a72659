use postroad_pki::settings::Settings;
use postroad_pki::{Hierarchy, IssueError};
use postroad_station::Protection;
use postroad_wire::{Algorithm, Duration, IdentifiedRegion, Psid, Region};

use crate::support::now;

/// Format 1, with every key.
const SAMPLE: &str = include_str!("../../../../docs/pki.toml");

/// The error has its file's name taken off.
fn generate(text: &str) -> Result<(Settings, Hierarchy), String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("pki.toml");
    std::fs::write(&path, text).unwrap();
    let hierarchy =
        Settings::read(&path).and_then(|settings| match Hierarchy::generate(&settings, now()) {
            Err(IssueError::Setting(error)) => Err(error.in_file(&path)),
            other => Ok((settings, other.unwrap())),
        });
    hierarchy.map_err(|error| error.to_string().split_once("pki.toml").unwrap().1.into())
}

#[test]
fn the_documented_settings_give_what_they_say() {
    let (settings, _) = generate(SAMPLE).unwrap();
    let (settings, pki) = generate(&settings.to_toml()).unwrap();
    let ticket = settings
        .issue_checked_ticket(&pki.authorisation, settings.ticket_keys(), now())
        .unwrap();
    let chain = ticket.check_chain().unwrap();

    let links = std::iter::successors(Some(&*chain), |link| link.issuer());
    let keys: Vec<_> = links
        .map(|link| {
            (
                link.key().algorithm(),
                link.post_quantum_key().unwrap().algorithm(),
            )
        })
        .collect();
    use Algorithm::*;
    assert_eq!(
        keys,
        [
            (EcdsaP256, Falcon512),
            (EcdsaP256, MlDsa44),
            (EcdsaBrainpoolP384, MlDsa87)
        ]
    );
    assert_eq!(pki.root.certificate.name(), Some("Pilot root"));
    assert_eq!(
        pki.root.certificate.tbs().region,
        Some(Region::Identified(
            [276, 40].map(IdentifiedRegion::Country).into()
        ))
    );
    let tbs = ticket.certificate.tbs();
    assert_eq!(tbs.validity.duration, Duration::Hours(72));
    assert_eq!(
        (
            tbs.app_permissions[0].psid,
            tbs.app_permissions[0].ssp.as_ref().unwrap().as_bytes()
        ),
        (Psid::CAM, &[1, 0x80, 0][..])
    );
    let required = ["2029-12-31T23:59:59Z", "2030-01-01T00:00:00Z"]
        .map(|time| chain.required_at(time.parse().unwrap()));
    assert_eq!(required, [Protection::Classical, Protection::PqMessage]);
}

#[test]
fn a_wrong_setting_is_named_with_its_line() {
    for (text, phrases) in [
        ("format = 2", ["line 1", "format 2"]),
        ("[root]\nstart = 2200-01-01", ["line 2", "2140"]),
        ("suite = 'hybrid'", ["line 1", "falcon-512"]),
        ("[root]\nlifetme = '1y'", ["line 2", "lifetme"]),
        ("[root]\nlifetime = 5", ["line 2", "7d or 5y"]),
        ("[root]\nregion = 'circle:91,0,5'", ["line 2", "latitudes"]),
        (
            "[root]\n\nalgorithm = 'falcon-512'",
            ["line 3", "classical"],
        ),
        (
            "[root]\nlifetime = '1y'\n[enrolment]\nlifetime = '2y'",
            ["line 4", "issuer's validity"],
        ),
        (
            "[root]\npermissions = ['cam']\n[tickets]\npermissions = ['denm']",
            ["line 3", "37"],
        ),
        (
            "[root]\nregion = 'circle:48,11,100'\n[authorisation]\nregion = 'circle:48,11,200'",
            ["line 3", "region"],
        ),
        ("[tickets]\npermissions = ['cam', 36]", ["line 2", "twice"]),
    ] {
        let error = generate(text).unwrap_err();
        assert!(
            phrases.iter().all(|phrase| error.contains(phrase)),
            "{text}: {error}"
        );
    }
}

#[test]
fn a_short_ticket_is_valid_when_it_is_issued() {
    let (settings, pki) = generate("[tickets]\nlifetime = '10m'").unwrap();
    let validity = settings
        .ticket_profile(&pki.authorisation.certificate, now())
        .unwrap()
        .validity;
    assert_eq!(
        validity.end(),
        now() + std::time::Duration::from_secs(9 * 60)
    );
}
