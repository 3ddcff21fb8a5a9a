extension UInt8 {
    package static var tab: UInt8 { 0x09 }
    package static var lineFeed: UInt8 { 0x0A }
    package static var carriageReturn: UInt8 { 0x0D }
    /// It starts each record of a JSON text sequence (RFC 7464).
    package static var recordSeparator: UInt8 { 0x1E }
    package static var space: UInt8 { 0x20 }
    package static var quote: UInt8 { 0x22 }
    package static var hash: UInt8 { 0x23 }
    package static var apostrophe: UInt8 { 0x27 }
    package static var star: UInt8 { 0x2A }
    package static var plus: UInt8 { 0x2B }
    package static var comma: UInt8 { 0x2C }
    package static var minus: UInt8 { 0x2D }
    package static var dot: UInt8 { 0x2E }
    package static var slash: UInt8 { 0x2F }
    package static var digitZero: UInt8 { 0x30 }
    package static var colon: UInt8 { 0x3A }
    package static var semicolon: UInt8 { 0x3B }
    package static var openBracket: UInt8 { 0x5B }
    package static var backslash: UInt8 { 0x5C }
    package static var closeBracket: UInt8 { 0x5D }
    package static var underscore: UInt8 { 0x5F }
    package static var openBrace: UInt8 { 0x7B }
    package static var closeBrace: UInt8 { 0x7D }

    package var isDigit: Bool { self &- 0x30 < 10 }
    package var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
    package var isUppercase: Bool { self &- 0x41 < 26 }
    package var lowercased: UInt8 { isUppercase ? self | 0x20 : self }
    package var isWhitespace: Bool { self == .space || self == .lineFeed || self == .carriageReturn || self == .tab }
    package var isLineEnd: Bool { self == .lineFeed || self == .carriageReturn }
    package var isIndent: Bool { self == .space || self == .tab }
    package var isOpener: Bool { self | 0x20 == .openBrace }
    package var isCloser: Bool { self | 0x20 == .closeBrace }
    /// The bracket that closes this opening one.
    package var closer: UInt8 { self &+ 2 }
    /// Whether this byte continues a UTF-8 sequence.
    package var isContinuation: Bool { self & 0xC0 == 0x80 }

    package var hexValue: UInt8? {
        if isDigit { return self &- 0x30 }
        return (self | 0x20) &- 0x61 < 6 ? (self | 0x20) &- 0x57 : nil
    }
}
