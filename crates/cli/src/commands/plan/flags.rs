//! The flags that change a plan's settings.

use postroad_plan::{Lifetime, Region, SettingError, Settings, Spelt};
use postroad_sim::scenario::{Radio, Schedule};

#[derive(Debug, clap::Args)]
pub struct Flags {
    /// eu or us [default: the captures', or eu]
    #[arg(long)]
    region: Option<Region>,
    /// its-g5, dsrc, 802.11bd, lte-v2x or nr-v2x [default: the captures', or the region's]
    #[arg(long)]
    radio: Option<Radio>,
    /// The vehicles' processor: a profile from `bench algorithms`, or a built-in one [default: rpi4]
    #[arg(long, value_name = "NAME|FILE")]
    device: Option<String>,
    /// As in 12h or 7d [default: the longest in the captures, or 7d]
    #[arg(long, value_name = "TIME")]
    ticket_lifetime: Option<Spelt<Lifetime>>,
    /// When attestations are sent: continuous, periodic or adaptive [default: adaptive]
    #[arg(long)]
    schedule: Option<Schedule>,
    /// The same seed gives the same plan [default: 1]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,

    /// Only signature algorithms that NIST has standardised, which rules Falcon out
    #[arg(long, help_heading = "Constraints")]
    approved_only: bool,
    /// The time within which a message must have its protection [default: 100]
    #[arg(long, value_name = "MS", help_heading = "Constraints")]
    latency_budget: Option<f64>,
    /// Vehicles cannot make post-quantum signatures, which rules hybrid out
    #[arg(long, help_heading = "Constraints")]
    no_pq_signing: bool,
    /// Vehicles' clocks cannot be trusted, which rules tesla out
    #[arg(long, help_heading = "Constraints")]
    no_trusted_clocks: bool,
    /// Vehicles are seldom online, which rules +batch out
    #[arg(long, help_heading = "Constraints")]
    offline: bool,
    /// How long an attacker needs to break one ECDSA key, as in 10m or 30d [default: 1h]
    #[arg(long, value_name = "TIME", help_heading = "Constraints")]
    break_time: Option<Spelt<Lifetime>>,

    /// From when new vehicles are upgraded, and older ones are updated [default: 2028]
    #[arg(long, value_name = "YEAR", help_heading = "Timeline")]
    start_year: Option<u32>,
    /// When the first vehicle with V2X was sold [default: 2020]
    #[arg(long, value_name = "YEAR", help_heading = "Timeline")]
    first_sales_year: Option<u32>,
    /// Vehicles sold in the start year [default: 1000000]
    #[arg(long, value_name = "N", help_heading = "Timeline")]
    sales: Option<f64>,
    /// The change in sales from each year to the next, such as 0.1 [default: 0]
    #[arg(
        long,
        value_name = "SHARE",
        allow_negative_numbers = true,
        help_heading = "Timeline"
    )]
    sales_growth: Option<f64>,
    /// How long a vehicle stays on the road [default: 15]
    #[arg(long, value_name = "YEARS", help_heading = "Timeline")]
    vehicle_lifetime: Option<u32>,
    /// The share of older vehicles that can be updated in the field [default: 0.6]
    #[arg(long, value_name = "SHARE", help_heading = "Timeline")]
    updatable_share: Option<f64>,
    /// How long those updates take [default: 3]
    #[arg(long, value_name = "YEARS", help_heading = "Timeline")]
    update_years: Option<u32>,
    /// The share of the fleet that a cut-over may shut out [default: 0.1]
    #[arg(long, value_name = "SHARE", help_heading = "Timeline")]
    tolerated_loss: Option<f64>,
    /// Years from which ECDSA might be broken, to show the exposure for each [default: 2030,2035,2040]
    #[arg(
        long,
        value_name = "YEAR,...",
        value_delimiter = ',',
        help_heading = "Timeline"
    )]
    quantum_years: Option<Vec<u32>>,
}

impl Flags {
    pub fn apply(self, settings: &mut Settings) {
        fn set<T>(setting: &mut T, flag: Option<T>) {
            if let Some(value) = flag {
                *setting = value;
            }
        }
        set(&mut settings.region, self.region.map(Some));
        set(&mut settings.radio, self.radio.map(Some));
        set(
            &mut settings.ticket_lifetime,
            self.ticket_lifetime.map(Some),
        );
        set(&mut settings.device, self.device);
        set(&mut settings.schedule, self.schedule);
        set(&mut settings.seed, self.seed);

        let constraints = &mut settings.constraints;
        constraints.approved_only |= self.approved_only;
        constraints.post_quantum_signing &= !self.no_pq_signing;
        constraints.trusted_clocks &= !self.no_trusted_clocks;
        constraints.online &= !self.offline;
        set(&mut constraints.latency_budget_ms, self.latency_budget);
        set(&mut constraints.break_time, self.break_time);

        let fleet = &mut settings.fleet;
        set(&mut fleet.start_year, self.start_year);
        set(&mut fleet.first_sales_year, self.first_sales_year);
        set(&mut fleet.sales, self.sales);
        set(&mut fleet.sales_growth, self.sales_growth);
        set(&mut fleet.vehicle_lifetime_years, self.vehicle_lifetime);
        set(&mut fleet.updatable_share, self.updatable_share);
        set(&mut fleet.update_years, self.update_years);
        set(&mut fleet.tolerated_loss, self.tolerated_loss);
        set(&mut fleet.quantum_years, self.quantum_years);
    }
}

/// A file has been checked by itself, so what is wrong after the flags is named by its flag.
pub fn name_flag(error: &SettingError) -> String {
    let flag = match error.key.rsplit('.').next().unwrap_or_default() {
        "latency_budget_ms" => "latency_budget",
        "vehicle_lifetime_years" => "vehicle_lifetime",
        key => key,
    };
    format!("--{}: {}", flag.replace('_', "-"), error.problem)
}
