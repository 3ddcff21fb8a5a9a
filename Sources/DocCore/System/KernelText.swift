import DocLibc

/// The short texts in which Linux reports under /proc and /sys. They have no size, so they are read as streams.
package enum KernelText {
    /// None if it cannot be read.
    package static func lines(of path: String) -> [String] {
        guard let file = fopen(path, "re") else { return [] }
        defer { fclose(file) }
        return Bytes(capacity: 16 << 10) { fread($0, 1, 16 << 10, file) }.string.parts(separatedBy: "\n")
    }
}
