import DocBase
import DocCore

/// The files that a result was made from, as they were then.
package struct ReadSet: Hashable, Sendable {
    /// By path; the inner nil for a missing file.
    package private(set) var stamps: [String: [UInt64]?] = [:]
    /// Each with the stamps of the files that it matched.
    package private(set) var patterns: [String: [String]] = [:]
    /// False if a file was so new, or changed so soon, that another change might not show.
    package private(set) var isSettled: Bool = true
    /// False if the result also rests on a URL, a database or a pipe.
    package var isComplete: Bool = true

    package init() {}

    /// Whether none of the files looks different now.
    package var isUnchanged: Bool {
        stamps.allSatisfy { FileStatus(path: $0)?.stamp == $1 } && patterns.allSatisfy { Self.matches(of: $0) == $1 }
    }

    private static func matches(of pattern: String) -> [String] {
        ((try? FilePattern(text: pattern).matches(monitor: Monitor())) ?? []).map { $0.path + $0.status.stampText }
    }

    package mutating func note(pattern: String) {
        if patterns[pattern] == nil { patterns[pattern] = Self.matches(of: pattern) }
    }

    /// For a file of which only its being there matters. Its folder, if that has been noted, shows as much.
    package mutating func noteEntry(_ path: String) {
        if stamps[Paths.folder(of: path)] == nil { note(path) }
    }

    /// Call before the file or folder is read.
    package mutating func note(_ path: String) {
        let status = FileStatus(path: path)
        note(status, at: path, isSettled: status?.secondsUntilSettled ?? 0 == 0)
    }

    mutating func note(_ status: FileStatus?, at path: String, isSettled: Bool) {
        let earlier = stamps.updateValue(status?.stamp, forKey: path)
        if !isSettled || earlier.map({ $0 != status?.stamp }) == true { self.isSettled = false }
    }
}
