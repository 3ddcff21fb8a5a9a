import DocBase

#if !USES_SYSTEM_LIBRARIES
    import Foundation

    /// The time that the search for one match may take.
    ///
    /// Foundation abandons a starting position after much backtracking, 0.8 seconds of it on a server, and then goes on as
    /// if the pattern did not match there. So backtracking has a limit of its own, which comes first on a quicker machine too.
    private struct SearchBudget {
        private let start: Double = Clock.seconds
        private var latest: Double = Clock.seconds
        private var backtracking: Double = 0

        /// Call at each report of progress. False once the time is used up.
        mutating func allowsMore() -> Bool {
            let now = Clock.seconds
            // Reports follow closely as the search moves along the text, and 10,000 steps apart while it backtracks. A long
            // pause counts for little, as the thread may not have been running.
            backtracking = now - latest < 5e-6 ? 0 : backtracking + min(now - latest, 0.002)
            latest = now
            return backtracking < 0.15 && now - start < 1
        }
    }

    /// A compiled pattern of Foundation's, for one thread. A limit on time keeps it from hanging a query.
    package final class Regex {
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
            var (budget, failure): (SearchBudget, (any Error)?) = (SearchBudget(), nil)
            let whole = NSRange(location: 0, length: string.utf16.count)
            withoutActuallyEscaping(visit) { visit in
                expression.enumerateMatches(in: string, options: [.reportProgress, .reportCompletion], range: whole) {
                    [self] match, flags, stop in
                    do {
                        guard !flags.contains(.internalError), match != nil || budget.allowsMore() else {
                            throw Diagnostic(
                                "the pattern gave up on \(Value.string(text).brief)",
                                hint: "nested repeats such as (a+)+ backtrack without end")
                        }
                        guard let match else { return }
                        groups = (0..<match.numberOfRanges).map(match.range(at:)).map {
                            $0.location == NSNotFound ? nil : offset($0.lowerBound)..<offset($0.upperBound)
                        }
                        if try !visit(groups[0] ?? 0..<0) { stop.pointee = true }
                        budget = SearchBudget()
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
