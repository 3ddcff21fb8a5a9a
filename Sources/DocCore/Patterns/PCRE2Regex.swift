import DocBase

#if USES_SYSTEM_LIBRARIES
    import CDocPCRE2

    /// A compiled PCRE2 pattern, for one thread. Limits on backtracking and memory keep it from hanging a query.
    package final class Regex {
        private static let matchLimit: UInt32 = 10_000_000
        private static let heapLimitInKiB: UInt32 = 64 << 10

        private let code: OpaquePointer
        private let match: OpaquePointer?
        private let limits: OpaquePointer?

        package init(_ pattern: Bytes) throws {
            var (failure, offset): (Int32, Int) = (0, 0)
            let options = PCRE2_UTF | PCRE2_UCP | PCRE2_NEVER_BACKSLASH_C
            guard
                let code = pattern.withBuffer({
                    pcre2_compile_8($0.baseAddress, $0.count, options, &failure, &offset, nil)
                }
                )
            else {
                throw Diagnostic(
                    "the pattern \(Value.string(pattern).brief) is wrong at offset \(offset): \(Self.message(for: failure))"
                )
            }
            self.code = code
            pcre2_jit_compile_8(code, PCRE2_JIT_COMPLETE)
            match = pcre2_match_data_create_from_pattern_8(code, nil)
            limits = pcre2_match_context_create_8(nil)
            pcre2_set_match_limit_8(limits, Self.matchLimit)
            pcre2_set_heap_limit_8(limits, Self.heapLimitInKiB)
        }

        deinit {
            pcre2_match_context_free_8(limits)
            pcre2_match_data_free_8(match)
            pcre2_code_free_8(code)
        }

        private static func message(for code: Int32) -> String {
            Bytes(capacity: 256) { max(0, Int(pcre2_get_error_message_8(code, $0, 256))) }.string
        }

        package func matches(_ text: Bytes) throws -> Bool { try matches(text, from: 0, options: 0) }

        private func matches(_ text: Bytes, from offset: Int, options more: UInt32) throws -> Bool {
            func run(_ options: UInt32) -> Int32 {
                text.withBuffer { pcre2_match_8(code, $0.baseAddress, $0.count, offset, options | more, match, limits) }
            }
            var result = run(0)
            // The compiled code's stack is small, and the interpreter has a heap.
            if result == PCRE2_ERROR_JIT_STACKLIMIT { result = run(PCRE2_NO_JIT) }
            guard result < 0, result != PCRE2_ERROR_NOMATCH else { return result >= 0 }
            throw Diagnostic(
                "the pattern gave up on \(Value.string(text).brief): \(Self.message(for: result))",
                hint: "nested repeats such as (a+)+ backtrack without end")
        }

        package var groupCount: Int { Int(pcre2_get_ovector_count_8(match)) - 1 }

        /// In the latest match, whose whole is group 0; nil for a group that took no part.
        package func range(ofGroup group: Int) -> Range<Int>? {
            guard let offsets = pcre2_get_ovector_pointer_8(match),
                case (let start, let end) = (offsets[group * 2], offsets[group * 2 + 1]),
                start >= 0, start <= end
            else { return nil }
            return start..<end
        }

        /// Visits the range of each match, from the left. They do not overlap.
        package func forEachMatch(in text: Bytes, _ visit: (Range<Int>) throws -> Void) throws {
            var (offset, options): (Int, UInt32) = (0, 0)
            while try matches(text, from: offset, options: options), let found = range(ofGroup: 0),
                found.lowerBound >= offset
            {
                try visit(found)
                // The text has been checked once, and after an empty match the same one must not be found again.
                (offset, options) = (
                    found.upperBound, PCRE2_NO_UTF_CHECK | (found.isEmpty ? PCRE2_NOTEMPTY_ATSTART : 0)
                )
            }
        }
    }

#endif
