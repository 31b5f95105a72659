use crate::support::Sandbox;

#[test]
fn it_shows_this_host_beside_the_paper_and_answers_its_question() {
    let sandbox = Sandbox::new();
    let arguments = "bench split --algorithm falcon-512,dilithium2 --mtu 2000 --senders 2 --messages 3 --out out --json";
    let document = sandbox.run(arguments).exits(0).json();
    let column = |table: &str, key: &str| {
        document[table]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| row[key].clone())
            .collect::<Vec<_>>()
    };
    assert_eq!(column("results", "algorithm"), ["falcon-512", "ml-dsa-44"]);
    assert_eq!(column("results", "accepted"), [8, 8]);
    assert_eq!(
        column("break_even", "basis"),
        [
            "published",
            "processor",
            "processor-and-airtime",
            "published"
        ]
    );
    if cfg!(feature = "sim") {
        assert_eq!(
            column("contacts", "scenario"),
            ["highway", "junction", "platoon"]
        );
    }
    assert!(sandbox.read("out/report.html").contains("Jetson"));
}

#[test]
fn a_wrong_algorithm_or_limit_is_named() {
    Sandbox::new()
        .run("bench split --algorithm kyber768")
        .fails_with(&["falcon-1024"]);
    Sandbox::new()
        .run("bench split --mtu 20")
        .fails_with(&["--mtu", "100 to 65535"]);
}
