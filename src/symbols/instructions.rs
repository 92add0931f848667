//! Machine code as text.

use iced_x86::{DecoderOptions, Formatter, GasFormatter};
use object::Architecture;
use yaxpeax_arch::{Decoder, U8Reader};
use yaxpeax_arm::armv8::a64::{InstDecoder, Opcode, Operand};

pub struct Decoded {
    pub address: u64,
    pub len: usize,
    pub text: String,
    /// Where it jumps or calls to, if it says.
    pub target: Option<u64>,
}

const BAD: &str = "(not an instruction)";

/// None for a processor that it does not know.
pub fn decode(architecture: Architecture, code: &[u8], address: u64) -> Option<Vec<Decoded>> {
    match architecture {
        Architecture::X86_64 | Architecture::X86_64_X32 => Some(x86(64, code, address)),
        Architecture::I386 => Some(x86(32, code, address)),
        Architecture::Aarch64 => Some(arm(code, address)),
        _ => None,
    }
}

fn x86(bits: u32, code: &[u8], address: u64) -> Vec<Decoded> {
    let mut formatter = GasFormatter::new();
    let options = formatter.options_mut();
    options.set_uppercase_hex(false);
    options.set_branch_leading_zeros(false);
    options.set_rip_relative_addresses(true);
    options.set_first_operand_char_index(7);
    let decoded = |instruction: iced_x86::Instruction| {
        let mut text = String::new();
        if instruction.is_invalid() {
            text += BAD
        } else {
            formatter.format(&instruction, &mut text)
        }
        let target = Some(instruction.near_branch_target()).filter(|&target| target != 0);
        Decoded { address: instruction.ip(), len: instruction.len(), text, target }
    };
    iced_x86::Decoder::with_ip(bits, code, address, DecoderOptions::NONE).into_iter().map(decoded).collect()
}

fn arm(code: &[u8], start: u64) -> Vec<Decoded> {
    let decoded = |(word, nth): (&[u8; 4], u64)| {
        let address = start.wrapping_add(4 * nth);
        let Ok(instruction) = InstDecoder::default().decode(&mut U8Reader::new(word)) else {
            return Decoded { address, len: 4, text: BAD.into(), target: None };
        };
        let base = if instruction.opcode == Opcode::ADRP { address & !0xfff } else { address };
        let relative = |operand: &Operand| {
            if let Operand::PCOffset(by) = operand { Some(base.wrapping_add_signed(*by)) } else { None }
        };
        let (text, target) = (instruction.to_string(), instruction.operands.iter().find_map(relative));
        // The library writes a distance, which nobody can find in a listing.
        let text = target
            .zip(text.split_once('$'))
            .map_or(text.clone(), |(target, (before, _))| format!("{before}{target:#x}"));
        let (operation, operands) = text.split_once(' ').unwrap_or((&text, ""));
        Decoded { address, len: 4, text: format!("{operation:6} {operands}").trim_end().into(), target }
    };
    code.as_chunks().0.iter().zip(0..).map(decoded).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(architecture: Architecture, code: &[u8]) -> Vec<String> {
        let line = |decoded: Decoded| format!("{:x} {}", decoded.address, decoded.text);
        decode(architecture, code, 0x1000).unwrap().into_iter().map(line).collect()
    }

    #[test]
    fn x86_is_written_as_objdump_does() {
        let code = [0x48, 0x89, 0xc2, 0x48, 0xc1, 0xe2, 0x0d, 0x75, 0xf7, 0xc3, 0x48];
        assert_eq!(
            texts(Architecture::X86_64, &code),
            [
                "1000 mov    %rax,%rdx",
                "1003 shl    $0xd,%rdx",
                "1007 jne    0x1000",
                "1009 ret",
                "100a (not an instruction)"
            ]
        );
    }

    #[test]
    fn arm_branches_name_their_targets() {
        let code = [0x8b01_0000u32, 0x54ff_ffe1, 0x9400_0004, 0xd65f_03c0].map(u32::to_le_bytes);
        assert_eq!(
            texts(Architecture::Aarch64, code.as_flattened()),
            ["1000 add    x0, x0, x1", "1004 b.ne   0x1000", "1008 bl     0x1018", "100c ret"]
        );
    }
}
