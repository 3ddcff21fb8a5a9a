import DocBase
import DocCore
import DocFiles
import DocLibc
import DocMerge

/// `--merge`: what Git calls to merge a data file. The result takes the place of OURS.
struct MergeDriver {
    /// BASE, OURS and THEIRS, and perhaps the file's own name.
    let paths: [String]
    let console: Console

    /// Returns whether the merge was clean.
    func run() throws -> Bool {
        let texts = try paths.prefix(3).map { path in
            let file = try SystemError.describing("read \(path)") { try OpenFile(path: path) }
            return try file.bytes(0..<file.count)
        }
        let name = paths.count > 3 ? paths[3] : paths[1]
        let merge = try console.monitor.metering {
            try FileMerge(base: texts[0], ours: texts[1], theirs: texts[2], named: name, monitor: console.monitor)
        }
        if merge.text != texts[1] { try save(merge.text, at: Paths.resolved(paths[1])) }
        for conflict in merge.conflicts { console.report(Diagnostic("conflict in \(name): \(conflict)")) }
        return merge.conflicts.isEmpty
    }

    private func save(_ text: Bytes, at path: String) throws {
        let draft = path + "." + randomIdentifier()
        defer { unlink(draft) }
        try SystemError.describing("write \(path)") {
            let descriptor = try SystemError.check { open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0o600) }
            defer { close(descriptor) }
            var status = stat()
            if stat(path, &status) == 0 { fchmod(descriptor, status.st_mode) }
            try Descriptors.write(text, to: descriptor)
            try SystemError.check { fsync(descriptor) }
            try SystemError.check { rename(draft, path) }
        }
    }
}
