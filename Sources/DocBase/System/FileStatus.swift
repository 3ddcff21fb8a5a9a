import DocLibc

package struct FileStatus {
    private var status: dsh_status = dsh_status()

    /// Follows links. Nil if there is no such file, or it cannot be reached.
    package init?(path: String) {
        guard !path.utf8.contains(0), dsh_status_of_path(path, &status) == 0 else { return nil }
    }

    package init(descriptor: Int32) throws {
        guard dsh_status_of_descriptor(descriptor, &status) == 0 else { throw SystemError() }
    }

    package var size: Int { Int(status.size) }
    package var isFolder: Bool { mode_t(status.mode) & S_IFMT == S_IFDIR }
    package var isRegular: Bool { mode_t(status.mode) & S_IFMT == S_IFREG }

    package var isDevice: Bool { mode_t(status.mode) & S_IFMT == S_IFCHR }
    package var permissions: mode_t { mode_t(status.mode & 0o7777) }
    package var owner: uid_t { status.owner }
    package var group: gid_t { status.group }
    package var linkCount: Int { Int(status.links) }

    /// What differs once the file has been written or replaced.
    package var stamp: [UInt64] {
        [status.device, status.inode] + [status.size, status.modified, status.changed].map { UInt64(bitPattern: $0) }
    }

    package var stampText: String { stamp.map { String($0) }.joined(separator: " ") }
    package var modified: Int { Int(status.modified) }

    package func isSameFile(as other: FileStatus) -> Bool {
        (status.device, status.inode) == (other.status.device, other.status.inode)
    }

    /// Leaves out the change time, which a link or a rename also sets.
    package func hasSameContent(as other: FileStatus) -> Bool {
        (status.device, status.inode, status.size, status.modified) == (
            other.status.device, other.status.inode, other.status.size, other.status.modified
        )
    }

    package var secondsSinceWritten: Double { Double(Clock.nanosecondsSince1970 &- modified) / 1e9 }

    /// The seconds until a further write is sure to change the stamp: file times advance in ticks.
    package var secondsUntilSettled: Double {
        let tick = status.changed % 1_000_000_000 == 0 ? 2.0 : 0.012
        let age = Double(Clock.nanosecondsSince1970 &- Int(status.changed)) / 1e9
        return age < -tick ? 0 : max(0, tick - age)
    }
}
