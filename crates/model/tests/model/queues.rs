//! The formulas against a queue simulated packet by packet.

use std::num::NonZeroU32;

use postroad_model::queue::Queue;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const PACKETS: usize = 4_000_000;
const MEAN_S: f64 = 1e-3;

/// Service times with mean 1.
#[derive(Debug, Clone, Copy)]
enum Service {
    Constant,
    Exponential,
    /// Two exponential steps.
    Erlang,
    /// Not a gamma distribution: a fixed part, then rounds until one succeeds, as ML-DSA signs.
    Retries,
}

impl Service {
    fn draw(self, rng: &mut ChaCha8Rng) -> f64 {
        match self {
            Self::Constant => 1.0,
            Self::Exponential => exponential(rng),
            Self::Erlang => (exponential(rng) + exponential(rng)) / 2.0,
            Self::Retries => 0.2 + 0.2 * (exponential(rng) / -0.75_f64.ln()).ceil(),
        }
    }

    fn queue(self, cores: u32) -> Queue {
        let (variance, p99) = match self {
            Self::Constant => (0.0, 1.0),
            Self::Exponential => (1.0, 100_f64.ln()),
            Self::Erlang => (0.5, 3.319),
            // 17 rounds, as 0.75 to the power 16 is just over 1%.
            Self::Retries => (0.2 * 0.2 * 0.75 / (0.25 * 0.25), 0.2 + 0.2 * 17.0),
        };
        Queue::general(MEAN_S, variance * MEAN_S * MEAN_S)
            .with_service_p99(p99 * MEAN_S)
            .with_cores(NonZeroU32::new(cores).unwrap())
    }
}

fn exponential(rng: &mut ChaCha8Rng) -> f64 {
    -(1.0 - rng.random::<f64>()).ln()
}

struct Simulated {
    response_s: f64,
    queue_length: f64,
    p99_s: f64,
}

fn simulate(service: Service, cores: u32, arrivals_per_s: f64) -> Simulated {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut free_at = vec![0.0_f64; cores as usize];
    let (mut now, mut waited) = (0.0, 0.0);
    let mut responses = Vec::with_capacity(PACKETS);
    for _ in 0..PACKETS {
        now += exponential(&mut rng) / arrivals_per_s;
        let core = free_at.iter_mut().min_by(|a, b| a.total_cmp(b)).unwrap();
        let start = core.max(now);
        *core = start + MEAN_S * service.draw(&mut rng);
        waited += start - now;
        responses.push(*core - now);
    }
    Simulated {
        response_s: responses.iter().sum::<f64>() / PACKETS as f64,
        queue_length: waited / now,
        p99_s: *responses
            .select_nth_unstable_by(PACKETS * 99 / 100, f64::total_cmp)
            .1,
    }
}

fn assert_close(what: &str, formula: f64, simulated: f64) {
    let error = formula / simulated - 1.0;
    println!("{what}: {:+.1}%", 100.0 * error);
    assert!(
        error.abs() < 0.03,
        "{what}: formula {formula}, simulated {simulated}"
    );
}

fn assert_formulas_hold(service: Service) {
    for (cores, utilisation) in [(1, 0.2), (1, 0.7), (2, 0.6), (4, 0.7)] {
        let queue = service.queue(cores);
        let arrivals_per_s = utilisation * queue.capacity_per_s();
        let steady = queue.steady(arrivals_per_s).unwrap();
        let p99_s = queue.response_quantile_s(arrivals_per_s, 0.99).unwrap();
        let simulated = simulate(service, cores, arrivals_per_s);
        for (figure, formula, simulated) in [
            ("response", steady.response_s, simulated.response_s),
            ("length", steady.queue_length, simulated.queue_length),
            ("p99", p99_s, simulated.p99_s),
        ] {
            let what = format!("{service:?}, {cores} cores at {utilisation}, {figure}");
            assert_close(&what, formula, simulated);
        }
    }
}

#[test]
fn gamma_distributed_service_agrees_with_simulation() {
    for service in [Service::Constant, Service::Erlang, Service::Exponential] {
        assert_formulas_hold(service);
    }
}

#[test]
fn service_with_retries_agrees_with_simulation() {
    assert_formulas_hold(Service::Retries);
}

#[test]
fn the_most_arrivals_just_meet_the_deadline() {
    for (service, cores) in [(Service::Constant, 1), (Service::Retries, 2)] {
        let arrivals_per_s = service.queue(cores).most_arrivals_per_s(0.005, 0.99);
        assert_close(
            "deadline",
            0.005,
            simulate(service, cores, arrivals_per_s).p99_s,
        );
    }
}

#[test]
fn m_m_1_has_its_closed_forms() {
    let queue = Queue::exponential(0.01);
    let steady = queue.steady(80.0).unwrap();
    assert!((steady.response_s - 0.05).abs() < 1e-12);
    assert!((steady.queue_length - 3.2).abs() < 1e-9);
    let p99_s = queue.response_quantile_s(80.0, 0.99).unwrap();
    assert!((p99_s / (0.05 * 100_f64.ln()) - 1.0).abs() < 1e-3);
    let most = queue.most_arrivals_per_s(0.1, 0.99);
    assert!((most / (100.0 - 100_f64.ln() / 0.1) - 1.0).abs() < 1e-3);
}

#[test]
fn overload_has_no_figures() {
    let queue = Queue::exponential(0.01);
    assert_eq!(queue.steady(100.0).unwrap_err().utilisation, 1.0);
    assert_eq!(
        queue
            .response_quantile_s(150.0, 0.99)
            .unwrap_err()
            .utilisation,
        1.5
    );
    assert_eq!(
        Service::Constant
            .queue(4)
            .most_arrivals_per_s(MEAN_S / 2.0, 0.99),
        0.0
    );
}

#[test]
fn an_idle_queue_answers_in_the_service_time() {
    for cores in [1, 8] {
        let queue = Service::Constant.queue(cores);
        assert_eq!(queue.steady(0.0).unwrap().response_s, MEAN_S);
        assert!((queue.response_quantile_s(0.0, 0.99).unwrap() / MEAN_S - 1.0).abs() < 0.005);
    }
}

#[test]
fn any_figures_that_a_profile_may_hold_give_finite_answers() {
    for mean_s in [1e-9, 1e-3, 86_400.0] {
        for (variance_s2, p99_s) in [
            (0.0, 1e-9),
            (0.0, 86_400.0),
            (1e-6, 1e-3),
            (7e9, 1e-9),
            (7e9, 86_400.0),
        ] {
            for cores in [1, 1024] {
                let cores = NonZeroU32::new(cores).unwrap();
                let queue = Queue::general(mean_s, variance_s2)
                    .with_service_p99(p99_s)
                    .with_cores(cores);
                let half = queue.capacity_per_s() / 2.0;
                let response_s = queue.steady(half).unwrap().response_s;
                assert!(response_s.is_finite() && response_s >= mean_s, "{queue:?}");
                assert!(
                    queue.response_quantile_s(half, 0.99).unwrap().is_finite(),
                    "{queue:?}"
                );
                assert!(
                    (0.0..queue.capacity_per_s()).contains(&queue.most_arrivals_per_s(0.01, 0.99)),
                    "{queue:?}"
                );
            }
        }
    }
}
