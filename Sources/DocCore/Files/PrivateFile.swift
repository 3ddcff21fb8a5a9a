import DocBase
import DocLibc

/// A temporary file for another program to work on, in a folder of its own that only the user may enter.
package struct PrivateFile {
    /// It is absolute.
    package let path: String

    package init(named name: String, holding text: Bytes) throws {
        let folder = Paths.join(Paths.resolved(Environment["TMPDIR"] ?? "/tmp"), "docshell-" + randomIdentifier())
        path = Paths.join(folder, name)
        try SystemError.describing("write \(path)") {
            _ = try SystemError.check { mkdir(folder, 0o700) }
            let descriptor = try SystemError.check { open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
            defer { close(descriptor) }
            try Descriptors.write(text, to: descriptor)
        }
    }

    /// It is opened anew, as an editor may have put another file in its place.
    package func read() throws -> Bytes {
        try SystemError.describing("read \(path)") {
            let file = try OpenFile(path: path)
            return try file.bytes(0..<file.count).kept()
        }
    }

    /// With the backups that an editor has left beside it.
    package func remove() {
        let folder = Paths.folder(of: path)
        for name in Paths.entries(of: folder) { unlink(Paths.join(folder, name)) }
        rmdir(folder)
    }
}
