import DocBase
import DocCore
import DocLibc

package enum ColorChoice: String {
    case auto, always, never
}

/// Standard output or standard error.
package struct Stream: Sendable {
    package let descriptor: Int32
    package let isTerminal: Bool
    /// A terminal that understands escape sequences.
    package let isCapable: Bool
    package let isColored: Bool

    package init(_ descriptor: Int32, color: ColorChoice) {
        self.descriptor = descriptor
        isTerminal = isatty(descriptor) == 1
        isCapable = isTerminal && Environment["TERM"] ?? "dumb" != "dumb"
        isColored = color == .always || (color == .auto && isCapable && Environment["NO_COLOR"] == nil)
    }

    /// Nil if it is no terminal.
    package var size: (columns: Int, rows: Int)? {
        guard isTerminal else { return nil }
        var (columns, rows): (Int32, Int32) = (0, 0)
        guard dsh_terminal_size(descriptor, &columns, &rows), columns > 0, rows > 0 else { return (80, 24) }
        return (Int(columns), Int(rows))
    }

    package func write(_ bytes: Bytes) throws {
        do {
            try Descriptors.write(bytes, to: descriptor)
        } catch let error as SystemError {
            if error.code == EPIPE { throw ReaderGone() }
            throw Diagnostic("cannot write the output: \(error.reason)")
        }
    }

    /// For remarks, whose loss is no reason to fail.
    package func say(_ text: String) {
        try? write(Bytes(text))
    }

    /// A terminal that knows synchronized output shows none of it before its end, and so does not flicker.
    func sayAtOnce(_ text: String) {
        say("\u{1B}[?2026h" + text + "\u{1B}[?2026l")
    }
}
