import DocBase

#if !USES_SYSTEM_LIBRARIES
    import Foundation

    /// A compiled pattern of Foundation's, for one thread. A limit on time keeps it from hanging a query.
    package final class Regex {
        /// For each match.
        private static let secondsLimit: Double = 1

        private let expression: NSRegularExpression
        /// Of the latest match, in bytes.
        private var groups: [Range<Int>?] = []

        package init(_ pattern: Bytes) throws {
            // It refuses an empty pattern.
            let text = pattern.isEmpty ? "(?:)" : pattern.string
            guard let expression = try? NSRegularExpression(pattern: text, options: .useUnixLineSeparators) else {
                throw Diagnostic("the pattern \(Value.string(pattern).brief) is wrong")
            }
            self.expression = expression
        }

        package var groupCount: Int { expression.numberOfCaptureGroups }

        /// In the latest match, whose whole is group 0; nil for a group that took no part.
        package func range(ofGroup group: Int) -> Range<Int>? { groups[group] }

        package func matches(_ text: Bytes) throws -> Bool {
            var isFound = false
            try search(text) { _ in
                isFound = true
                return false
            }
            return isFound
        }

        /// Visits the range of each match, from the left. They do not overlap.
        package func forEachMatch(in text: Bytes, _ visit: (Range<Int>) throws -> Void) throws {
            try search(text) { range in
                try visit(range)
                return true
            }
        }

        private func search(_ text: Bytes, while visit: (Range<Int>) throws -> Bool) throws {
            let (string, isASCII) = (text.string, text.isASCII)
            func offset(_ units: Int) -> Int {
                isASCII
                    ? units
                    : string.utf8.distance(from: string.startIndex, to: String.Index(utf16Offset: units, in: string))
            }
            var (deadline, failure): (Double, (any Error)?) = (Clock.seconds + Self.secondsLimit, nil)
            let whole = NSRange(location: 0, length: string.utf16.count)
            withoutActuallyEscaping(visit) { visit in
                expression.enumerateMatches(in: string, options: [.reportProgress, .reportCompletion], range: whole) {
                    [self] match, flags, stop in
                    do {
                        guard !flags.contains(.internalError), match != nil || Clock.seconds < deadline else {
                            throw Diagnostic(
                                "the pattern gave up on \(Value.string(text).brief)",
                                hint: "nested repeats such as (a+)+ backtrack without end")
                        }
                        guard let match else { return }
                        groups = (0..<match.numberOfRanges).map(match.range(at:)).map {
                            $0.location == NSNotFound ? nil : offset($0.lowerBound)..<offset($0.upperBound)
                        }
                        if try !visit(groups[0] ?? 0..<0) { stop.pointee = true }
                        deadline = Clock.seconds + Self.secondsLimit
                    } catch {
                        failure = failure ?? error
                        stop.pointee = true
                    }
                }
            }
            if let failure { throw failure }
        }
    }
#endif
