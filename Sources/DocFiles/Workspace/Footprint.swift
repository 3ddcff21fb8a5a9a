import DocCore

/// The files that a result was made from, as they were then.
package struct Footprint: Sendable {
    /// By path; the inner nil for a missing file.
    package private(set) var stamps: [String: [UInt64]?] = [:]
    /// False if a file was so new, or changed so soon, that another change might not show.
    package private(set) var isSettled: Bool = true
    /// False if the result also rests on a URL, a database or a pattern of files.
    package var isComplete: Bool = true

    package init() {}

    /// Whether none of the files looks different now.
    package var isUnchanged: Bool { stamps.allSatisfy { FileStatus(path: $0)?.stamp == $1 } }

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
