extension UInt8 {
    @inlinable package static var tab: UInt8 { 0x09 }
    @inlinable package static var lineFeed: UInt8 { 0x0A }
    @inlinable package static var carriageReturn: UInt8 { 0x0D }
    /// It starts each record of a JSON text sequence (RFC 7464).
    @inlinable package static var recordSeparator: UInt8 { 0x1E }
    @inlinable package static var space: UInt8 { 0x20 }
    @inlinable package static var quote: UInt8 { 0x22 }
    @inlinable package static var hash: UInt8 { 0x23 }
    @inlinable package static var apostrophe: UInt8 { 0x27 }
    @inlinable package static var star: UInt8 { 0x2A }
    @inlinable package static var plus: UInt8 { 0x2B }
    @inlinable package static var comma: UInt8 { 0x2C }
    @inlinable package static var minus: UInt8 { 0x2D }
    @inlinable package static var dot: UInt8 { 0x2E }
    @inlinable package static var slash: UInt8 { 0x2F }
    @inlinable package static var digitZero: UInt8 { 0x30 }
    @inlinable package static var colon: UInt8 { 0x3A }
    @inlinable package static var semicolon: UInt8 { 0x3B }
    @inlinable package static var openBracket: UInt8 { 0x5B }
    @inlinable package static var backslash: UInt8 { 0x5C }
    @inlinable package static var closeBracket: UInt8 { 0x5D }
    @inlinable package static var underscore: UInt8 { 0x5F }
    @inlinable package static var openBrace: UInt8 { 0x7B }
    @inlinable package static var closeBrace: UInt8 { 0x7D }

    @inlinable package var isDigit: Bool { self &- 0x30 < 10 }
    @inlinable package var isLetter: Bool { (self | 0x20) &- 0x61 < 26 }
    @inlinable package var isUppercase: Bool { self &- 0x41 < 26 }
    @inlinable package var lowercased: UInt8 { isUppercase ? self | 0x20 : self }
    @inlinable package var isWhitespace: Bool {
        self == .space || self == .lineFeed || self == .carriageReturn || self == .tab
    }
    @inlinable package var isLineEnd: Bool { self == .lineFeed || self == .carriageReturn }
    @inlinable package var isIndent: Bool { self == .space || self == .tab }
    @inlinable package var isOpener: Bool { self | 0x20 == .openBrace }
    @inlinable package var isCloser: Bool { self | 0x20 == .closeBrace }
    /// The bracket that closes this opening one.
    @inlinable package var closer: UInt8 { self &+ 2 }
    /// Whether this byte continues a UTF-8 sequence.
    @inlinable package var isContinuation: Bool { self & 0xC0 == 0x80 }

    @inlinable package var hexValue: UInt8? {
        if isDigit { return self &- 0x30 }
        return (self | 0x20) &- 0x61 < 6 ? (self | 0x20) &- 0x57 : nil
    }
}
