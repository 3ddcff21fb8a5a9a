import DocLibc

/// The short texts in which Linux reports under /proc and /sys. They have no size, so they are read as streams.
package enum KernelText {
    /// None if it cannot be read.
    package static func lines(of path: String) -> [String] {
        guard let file = fopen(path, "re") else { return [] }
        defer { fclose(file) }
        let text = String(unsafeUninitializedCapacity: 16 << 10) { room in
            room.baseAddress.map { fread($0, 1, room.count, file) } ?? 0
        }
        return text.parts(separatedBy: "\n")
    }
}
