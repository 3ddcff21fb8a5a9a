import DocBase
import DocCore
import DocLibc
import DocSource

/// A private folder of files that can be made again: each has a header line with its format's version, a
/// line of JSON, and a body. A file of another version, or a damaged one, counts as missing.
package struct CacheFolder {
    package struct Entry {
        package let record: Value
        package let body: any ByteContent
    }

    private let folder: String?
    private let header: Bytes

    package init(_ folder: String?, format: String, version: Int) {
        self.folder = folder
        header = Bytes("\(format) \(version)\n")
    }

    package var names: [String] { folder.map { Paths.entries(of: $0).filter { !$0.includes(".") } } ?? [] }

    /// Of all the files in a folder, whatever they hold.
    package static func paths(in folder: String?) -> [String] {
        folder.map { folder in Paths.entries(of: folder).map { Paths.join(folder, $0) } } ?? []
    }

    package static func remove(_ paths: [String]) throws {
        for path in paths where unlink(path) != 0 && errno != ENOENT {
            throw Diagnostic("cannot remove \(path): \(SystemError().reason)")
        }
    }

    package var paths: [String] { Self.paths(in: folder) }

    package func read(_ name: String) -> Entry? {
        guard let folder, let file = try? OpenFile(path: Paths.join(folder, name)),
            let head = try? file.bytes(0..<min(file.count, 64 << 10)),
            head.hasPrefix(header),
            let end = head[header.count...].firstIndex(of: .lineFeed),
            let record = try? Value(parsing: head.slice(header.count..<end), name: name)
        else { return nil }
        let body = SplicedContent(original: file, pieces: [.init(source: nil, range: end + 1..<file.count)])
        return Entry(record: record, body: body)
    }

    /// `body` is given the way to append to the file, which appears only when it is whole.
    package func write(_ name: String, record: Value, body: ((Bytes) throws -> Void) throws -> Void) throws {
        guard let folder else { throw Diagnostic("neither XDG_CACHE_HOME nor HOME is set") }
        let draft = Paths.join(folder, "\(name).\(randomIdentifier())")
        defer { unlink(draft) }
        try SystemError.describing("write in \(folder)") {
            try Paths.makePrivateFolder(folder)
            let system = SystemFileSystem()
            let descriptor = try system.create(draft, mode: 0o600)
            defer { try? system.close(descriptor) }
            try system.write(Bytes(joining: [header, record.json, Bytes("\n")]), to: descriptor)
            try body { try system.write($0, to: descriptor) }
            try system.rename(draft, to: Paths.join(folder, name))
        }
    }

    @discardableResult
    package func remove(_ name: String) -> Bool {
        folder.map { unlink(Paths.join($0, name)) == 0 } ?? false
    }

    /// Removes the oldest files until the rest fit, and always keeps the newest.
    package func trim(to limit: Int) {
        guard let folder else { return }
        let files = Paths.entries(of: folder).compactMap { name in
            FileStatus(path: Paths.join(folder, name)).map { (name, $0) }
        }
        var total = 0
        for (index, (name, status)) in files.sorted(by: { $0.1.modified > $1.1.modified }).enumerated() {
            total += status.size
            if index > 0, total > limit { remove(name) }
        }
    }
}
