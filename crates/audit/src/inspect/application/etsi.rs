//! ETSI's CAM and DENM. `c-its-parser` has protocol version 2.
//!
//! Version 1 gives some fields other ranges, so version 2's types would misread it without failing. It is decoded as
//! far as the types here reach, and so is a message of version 2 whose later containers do not decode.
#![expect(
    non_snake_case,
    non_camel_case_types,
    reason = "the standard's own names become those in the output"
)]

use c_its_parser::standards::cam_1_4_1::cam_pdu_descriptions::{
    BasicContainer, CAM, LowFrequencyContainer,
};
use c_its_parser::standards::cdd_1_3_1_1::its_container as cdd;
use c_its_parser::standards::denm_1_3_1::denm_pdu_descriptions::{DENM, ManagementContainer};
use rasn::prelude::*;
use serde_json::{Value, json};

use super::{decode, to_json};

const NOT_DECODED: &str = "not decoded";

pub fn cam(bytes: &[u8]) -> Option<Value> {
    let whole = match bytes[0] {
        1 => cam_version_1(bytes),
        _ => decode::<CAM>(bytes),
    };
    whole.or_else(|| {
        let start: CamStart = rasn::uper::decode(bytes).ok()?;
        let mut fields = start.fields()?;
        fields["cam"]["camParameters"]["highFrequencyContainer"] = NOT_DECODED.into();
        Some(fields)
    })
}

fn cam_version_1(bytes: &[u8]) -> Option<Value> {
    let cam: CamVersion1 = rasn::uper::decode(bytes).ok()?;
    let mut fields = cam.start.fields()?;
    let parameters = &mut fields["cam"]["camParameters"];
    parameters["highFrequencyContainer"] = to_json(&cam.high_frequency)?;
    if cam.start.has_low_frequency {
        let longer: WithLowFrequency = rasn::uper::decode(bytes).ok()?;
        parameters["lowFrequencyContainer"] = to_json(&longer.container)?;
    }
    if cam.start.has_special_vehicle {
        parameters["specialVehicleContainer"] = NOT_DECODED.into();
    }
    Some(fields)
}

pub fn denm(bytes: &[u8]) -> Option<Value> {
    if bytes[0] != 1
        && let Some(fields) = decode::<DENM>(bytes)
    {
        return Some(fields);
    }
    let start: DenmStart = rasn::uper::decode(bytes).ok()?;
    let mut fields = json!({"header": to_json(&start.header)?, "denm": {"management": to_json(&start.management)?}});
    if start.has_situation {
        let situation = match bytes[0] {
            1 => rasn::uper::decode::<WithSituation>(bytes).ok(),
            _ => None,
        };
        fields["denm"]["situation"] = situation
            .and_then(|it| it.fields())
            .unwrap_or(NOT_DECODED.into());
    }
    for (name, is_present) in [
        ("location", start.has_location),
        ("alacarte", start.has_alacarte),
    ] {
        if is_present {
            fields["denm"][name] = NOT_DECODED.into();
        }
    }
    Some(fields)
}

/// What the versions of the CAM share. The bits of ASN.1's preamble are spelt out, so that the rest can be left.
#[derive(AsnType, Decode)]
#[rasn(automatic_tags)]
struct CamStart {
    header: cdd::ItsPduHeader,
    generation_delta_time: u16,
    _is_extended: bool,
    has_low_frequency: bool,
    has_special_vehicle: bool,
    basic_container: BasicContainer,
}

impl CamStart {
    fn fields(&self) -> Option<Value> {
        Some(json!({
            "header": to_json(&self.header)?,
            "cam": {
                "generationDeltaTime": self.generation_delta_time,
                "camParameters": {"basicContainer": to_json(&self.basic_container)?},
            },
        }))
    }
}

/// EN 302 637-2 v1.3.2, up to its optional containers.
#[derive(AsnType, Decode)]
#[rasn(automatic_tags)]
struct CamVersion1 {
    start: CamStart,
    high_frequency: HighFrequencyContainer,
}

#[derive(AsnType, Decode)]
#[rasn(automatic_tags)]
struct WithLowFrequency {
    _cam: CamVersion1,
    container: LowFrequencyContainer,
}

#[derive(AsnType, Decode, Encode)]
#[rasn(choice, automatic_tags)]
#[non_exhaustive]
enum HighFrequencyContainer {
    basicVehicleContainerHighFrequency(Box<VehicleHighFrequency>),
    /// A roadside unit's zones are not decoded, and no container follows them.
    rsuContainerHighFrequency(RsuPreamble),
}

#[derive(AsnType, Decode, Encode)]
#[rasn(automatic_tags)]
struct RsuPreamble {
    isExtended: bool,
    hasProtectedCommunicationZones: bool,
}

#[derive(AsnType, Decode, Encode)]
#[rasn(automatic_tags)]
struct VehicleHighFrequency {
    heading: cdd::Heading,
    speed: cdd::Speed,
    driveDirection: cdd::DriveDirection,
    vehicleLength: cdd::VehicleLength,
    vehicleWidth: cdd::VehicleWidth,
    longitudinalAcceleration: cdd::LongitudinalAcceleration,
    curvature: Curvature,
    curvatureCalculationMode: cdd::CurvatureCalculationMode,
    yawRate: cdd::YawRate,
    accelerationControl: Option<cdd::AccelerationControl>,
    lanePosition: Option<cdd::LanePosition>,
    steeringWheelAngle: Option<cdd::SteeringWheelAngle>,
    lateralAcceleration: Option<cdd::LateralAcceleration>,
    verticalAcceleration: Option<cdd::VerticalAcceleration>,
    performanceClass: Option<cdd::PerformanceClass>,
    cenDsrcTollingZone: Option<TollingZone>,
}

/// Version 2 has fewer bits.
#[derive(AsnType, Decode, Encode)]
#[rasn(automatic_tags)]
struct Curvature {
    #[rasn(value("-30000..=30001"))]
    curvatureValue: i16,
    curvatureConfidence: cdd::CurvatureConfidence,
}

/// Version 2 has an extension marker.
#[derive(AsnType, Decode, Encode)]
#[rasn(automatic_tags)]
struct TollingZone {
    protectedZoneLatitude: cdd::Latitude,
    protectedZoneLongitude: cdd::Longitude,
    cenDsrcTollingZoneID: Option<cdd::ProtectedZoneID>,
}

/// What the versions of the DENM share.
#[derive(AsnType, Decode)]
#[rasn(automatic_tags)]
struct DenmStart {
    header: cdd::ItsPduHeader,
    has_situation: bool,
    has_location: bool,
    has_alacarte: bool,
    management: ManagementContainer,
}

/// EN 302 637-3 v1.2.2, up to the event's type, which version 2 gives an extension marker.
#[derive(AsnType, Decode)]
#[rasn(automatic_tags)]
struct WithSituation {
    _start: DenmStart,
    _is_extended: bool,
    _has_linked_cause: bool,
    _has_event_history: bool,
    information_quality: cdd::InformationQuality,
    cause: u8,
    sub_cause: u8,
}

impl WithSituation {
    fn fields(&self) -> Option<Value> {
        Some(json!({
            "informationQuality": to_json(&self.information_quality)?,
            "eventType": {"causeCode": self.cause, "subCauseCode": self.sub_cause},
            "rest": NOT_DECODED,
        }))
    }
}
