use postroad_assess::Requirements;

fn load(text: &str) -> Result<Requirements, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("mine.toml");
    std::fs::write(&path, text).unwrap();
    Requirements::load(path).map_err(|error| error.to_string())
}

#[test]
fn the_template_is_the_default_and_an_empty_file_is_not() {
    let mut default = Requirements::default();
    default.name = "mine.toml".to_owned();
    assert_eq!(load(Requirements::TEMPLATE), Ok(default));
    assert!(load("\n").unwrap_err().contains("empty"));
}

#[test]
fn a_key_that_is_left_out_keeps_its_default() {
    let mut wave = load("[size]\nframe_bytes = 2000").unwrap();
    wave.name = "wave".to_owned();
    assert_eq!(wave, Requirements::load("WAVE").unwrap());
}

#[test]
fn a_bad_file_names_the_line_and_the_field() {
    for (text, expected) in [
        ("\nformat = 2", "format 2"),
        ("\nnist_level = 6", "nist_level: 6 is not from 0 to 5"),
        ("\nframe_bytes = 2000", "unknown field `frame_bytes`"),
        ("[size]\nframe_byte = 2000", "unknown field `frame_byte`"),
        (
            "[size]\nframe_bytes = 10",
            "size.frame_bytes: 10 is not from 100",
        ),
        ("[size]\nframe_bytes = -1", "size.frame_bytes"),
        ("[size]\npayload_bytes = []", "size.payload_bytes"),
        ("[size]\npayload_bytes = [480, 160]", "size.payload_bytes"),
        ("[speed]\nsign_ms = nan", "speed.sign_ms: NaN"),
        ("[speed]\nsign_ms = '5 ms'", "speed.sign_ms: invalid type"),
        ("[speed]\ncores = 0", "speed.cores"),
        (
            "[traffic]\nrate_mbit_per_s = 7",
            "traffic.rate_mbit_per_s: 802.11p has",
        ),
        ("[traffic]\ntickets_per_s = 11", "traffic.tickets_per_s"),
        ("[queue]\narrivals_per_s = '14:1'", "queue.arrivals_per_s"),
    ] {
        let error = load(text).unwrap_err();
        assert!(error.contains(expected), "{error}");
        assert!(
            error.contains("mine.toml:2") || error.contains("mine.toml, line 2"),
            "{error}"
        );
    }
}
