//! What perf adds to the kernel's records: build ids, the names of events, and facts about the run.

use model::{Builder, RecordedId};

use super::{codes::feature, records::Records};
use crate::bytes::Bytes;

/// Its length comes first, and takes in its padding.
fn string(bytes: &mut Bytes) -> Option<String> {
    let len = bytes.u32()?;
    Some(String::from_utf8_lossy(Bytes(bytes.take(len.into())?).c_string()).into())
}

/// `body` follows the header of a record.
pub fn read_build_id(misc: u16, body: &[u8], builder: &mut Builder) -> Option<()> {
    const HAS_SIZE: u16 = 1 << 15;
    let mut bytes = Bytes(body);
    let (_pid, id) = (bytes.u32()?, bytes.take(24)?);
    let len = if misc & HAS_SIZE != 0 { usize::from(id[20]).min(20) } else { 20 };
    builder.files.build_ids.insert(String::from_utf8_lossy(bytes.c_string()).into(), id[..len].into());
    Some(())
}

pub fn read(feature: u64, section: &[u8], records: &mut Records, builder: &mut Builder) -> Option<()> {
    let mut bytes = Bytes(section);
    let mut fact = |title, text| match &mut builder.metadata.facts[..] {
        [(_, facts), ..] => facts.push((title, text)),
        [] => builder.metadata.facts.push((RecordedId::Nth(0), vec![(title, text)])),
    };
    match feature {
        feature::TRACING_DATA => records.tracing_data = section.into(),
        feature::BUILD_ID => {
            while !bytes.0.is_empty() {
                let (_, misc, size) = (bytes.u32()?, bytes.u16()?, bytes.u16()?);
                read_build_id(misc, bytes.take(size.checked_sub(8)?.into())?, builder)?;
            }
        }
        feature::OSRELEASE => fact("Kernel", string(&mut bytes)?),
        feature::CPUDESC => fact("CPU", string(&mut bytes)?),
        feature::CMDLINE => {
            fact("Command", (0..bytes.u32()?).map(|_| string(&mut bytes)).collect::<Option<Vec<_>>>()?.join(" "))
        }
        feature::EVENT_DESC => {
            let (count, attribute_len) = (bytes.u32()?, bytes.u32()?);
            for place in 0..count {
                let (_, ids, name) = (bytes.take(attribute_len.into())?, bytes.u32()?, string(&mut bytes)?);
                let first_id = Bytes(bytes.take(8 * u64::from(ids))?).u64();
                let place = first_id.and_then(|id| records.events.get(&id).copied()).unwrap_or(place);
                records.attributes.get_mut(place as usize)?.name = name;
            }
        }
        _ => {}
    }
    Some(())
}
