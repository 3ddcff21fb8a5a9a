extension UInt8 {
    static var tab: UInt8 { 0x09 }
    package static var lineFeed: UInt8 { 0x0A }
    static var carriageReturn: UInt8 { 0x0D }
    static var space: UInt8 { 0x20 }
    static var quote: UInt8 { 0x22 }
    static var apostrophe: UInt8 { 0x27 }
    static var star: UInt8 { 0x2A }
    static var plus: UInt8 { 0x2B }
    static var comma: UInt8 { 0x2C }
    static var minus: UInt8 { 0x2D }
    static var dot: UInt8 { 0x2E }
    static var slash: UInt8 { 0x2F }
    static var digitZero: UInt8 { 0x30 }
    static var colon: UInt8 { 0x3A }
    static var openBracket: UInt8 { 0x5B }
    static var backslash: UInt8 { 0x5C }
    static var closeBracket: UInt8 { 0x5D }
    static var underscore: UInt8 { 0x5F }
    static var openBrace: UInt8 { 0x7B }
    static var closeBrace: UInt8 { 0x7D }

    var isDigit: Bool { self &- 0x30 < 10 }
    var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
    var isUppercase: Bool { self &- 0x41 < 26 }
    var lowercased: UInt8 { isUppercase ? self | 0x20 : self }
    var isWhitespace: Bool { self == .space || self == .lineFeed || self == .carriageReturn || self == .tab }
    var isIndent: Bool { self == .space || self == .tab }
    var isOpener: Bool { self | 0x20 == .openBrace }
    var isCloser: Bool { self | 0x20 == .closeBrace }
    /// The bracket that closes this opening one.
    var closer: UInt8 { self &+ 2 }
    /// Whether this byte continues a UTF-8 sequence.
    var isContinuation: Bool { self & 0xC0 == 0x80 }

    var hexValue: UInt8? {
        if isDigit { return self &- 0x30 }
        return (self | 0x20) &- 0x61 < 6 ? (self | 0x20) &- 0x57 : nil
    }
}
