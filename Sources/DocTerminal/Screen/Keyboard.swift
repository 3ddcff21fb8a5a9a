import CEditLine
import DocCore

enum Key: Equatable {
    case character(Character)
    case paste(String)
    case up, down, left, right, pageUp, pageDown, home, end
    case enter, backspace, escape, clearLine
    case interrupt
    /// The screen has a new size, or is back after Ctrl-Z.
    case redraw
    /// There will be no more keys.
    case ended
    case unknown
}

/// Turns what the full screen reads into keys.
struct Keyboard {
    /// The bytes of one key come together, so an Esc that nothing follows this soon is a key of its own.
    private static let patience: Int32 = 25
    private static let sequences: [String: Key] = [
        "A": .up, "B": .down, "C": .right, "D": .left, "H": .home, "F": .end, "1~": .home, "7~": .home, "4~": .end,
        "8~": .end, "5~": .pageUp, "6~": .pageDown,
    ]
    private static let controls: [UInt8: Key] = [
        0x0D: .enter, 0x0A: .enter, 0x7F: .backspace, 0x08: .backspace, 0x15: .clearLine, 0x0C: .redraw, 0x02: .pageUp,
        0x06: .pageDown,
    ]

    /// What has been read too early.
    private var held: Int32?

    /// Whether the next key is there already.
    mutating func hasKey() -> Bool {
        let code = next(within: 0)
        held = code == Int32(dsh_screen_idle) ? nil : code
        return held != nil
    }

    func dropInterrupt() { _ = dsh_screen_read(-1) }

    mutating func read() -> Key {
        switch Int(next(within: .max)) {
        case dsh_screen_ended: return .ended
        case dsh_screen_interrupted: return .interrupt
        case ..<0: return .redraw
        case 0x1B: return readSequence()
        case let code where code < 0x20 || code == 0x7F: return Self.controls[UInt8(code)] ?? .unknown
        case let code:
            var bytes = [UInt8(code)]
            while bytes.count < (~bytes[0]).leadingZeroBitCount, let byte = nextByte() { bytes.append(byte) }
            return String(decoding: bytes, as: UTF8.self).first.map(Key.character) ?? .unknown
        }
    }

    private mutating func next(within milliseconds: Int32) -> Int32 { held.take() ?? dsh_screen_read(milliseconds) }

    private mutating func nextByte(within milliseconds: Int32 = patience) -> UInt8? {
        let code = next(within: milliseconds)
        if code < 0, code != Int32(dsh_screen_idle) { held = code }
        return UInt8(exactly: code)
    }

    private mutating func readSequence() -> Key {
        guard let second = nextByte() else { return .escape }
        guard second == .openBracket || second == UInt8(ascii: "O") else {
            held = Int32(second)
            return .escape
        }
        var name: [UInt8] = []
        while name.last ?? 0 < 0x40, name.count < 16, let byte = nextByte() { name.append(byte) }
        guard name == Array("200~".utf8) else {
            return Self.sequences[String(decoding: name, as: UTF8.self)] ?? .unknown
        }
        let ending = Array("\u{1B}[201~".utf8)
        var pasted: [UInt8] = []
        while pasted.suffix(ending.count) != ending[...] {
            guard let byte = nextByte(within: 2000) else { return .unknown }
            pasted.append(byte)
        }
        return .paste(String(decoding: pasted.dropLast(ending.count), as: UTF8.self))
    }
}
