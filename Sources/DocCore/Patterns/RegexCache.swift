extension Regex {
    /// A pattern that matches just that text.
    package static func escaping(_ text: String) -> String {
        text.unicodeScalars.map { scalar in
            let isPlain = !scalar.isASCII || scalar.properties.isAlphabetic || ("0"..."9").contains(scalar)
            return isPlain ? String(scalar) : "\\x{\(String(scalar.value, radix: 16))}"
        }.joined()
    }

    /// The first group, or the whole match if the pattern has none.
    package func capture(in text: Bytes) throws -> Bytes? {
        try matches(text) ? range(ofGroup: min(1, groupCount)).map(text.slice) : nil
    }

}

/// Compiles a pattern again only when it changes.
package final class RegexCache {
    private var last: (pattern: Bytes, regex: Regex)?

    private let monitor: Monitor

    package init(monitor: Monitor) {
        self.monitor = monitor
    }

    package func regex(_ pattern: Bytes) throws -> Regex {
        try monitor.checkTime()
        if let last, last.pattern == pattern { return last.regex }
        let regex = try Regex(pattern)
        last = (pattern.kept(), regex)
        return regex
    }
}
