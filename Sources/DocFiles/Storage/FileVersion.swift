import DocBase
import DocCore
import DocLibc

/// One state of one file on disk, or the fact that there is no such file.
package final class FileVersion {
    /// What to read instead of a file that an unfinished commit has changed.
    enum Substitute {
        case nothing
        case backup(String)
        case without(Range<Int>)
    }

    /// A file up to this size is read once, whole.
    private static let memoryLimit: Int = 2 << 20

    /// With links resolved.
    package let path: String
    /// What messages call it.
    package let name: String
    package let file: OpenFile?
    /// Whether a later write is sure to change its stamp.
    let wasSettled: Bool
    private var loaded: (any ByteContent)?

    private var hidden: Range<Int>?

    init(path: String, name: String, isLog: Bool = false, substitute: Substitute? = nil) throws {
        self.path = path
        self.name = name
        var place: String? = path
        switch substitute {
        case .nothing: place = nil
        case .backup(let backup): place = backup
        case .without(let range): hidden = range
        case nil: break
        }
        do {
            file = try place.map { try OpenFile(path: $0, name: name, isLog: isLog) }
        } catch let error as SystemError {
            guard error.code == ENOENT else {
                throw Diagnostic("cannot read \(name): \(error.reason)", obstacle: .system)
            }
            file = nil
        }
        if let status = file?.status, !status.isRegular {
            throw Diagnostic(status.isFolder ? "\(name) is a folder, not a file" : "\(name) is not a regular file")
        }
        wasSettled = file?.status.secondsUntilSettled ?? 0 == 0
    }

    package var folder: String { Paths.folder(of: path) }

    /// The bytes as they are on disk.
    package func raw(monitor: Monitor) throws -> any ByteContent {
        if let loaded { return loaded }
        var source: any ByteContent = MemoryContent(.empty)
        if let file, file.count <= Self.memoryLimit {
            source = MemoryContent(try file.bytes(0..<file.count))

        } else if let file {
            // A write in the same tick as the last one would not show in the stamp, so let the tick pass.
            try monitor.sleep(seconds: file.status.secondsUntilSettled)
            source = file
        }
        if let hidden { source = SplicedContent(source, without: hidden.clamped(to: 0..<source.count)) }
        loaded = source
        return source
    }

    /// Whether the path still has the stamp that it had when it was opened.
    var hasSameStamp: Bool { FileStatus(path: path)?.stamp == file?.status.stamp }

    /// Whether what was learnt of this version can serve a later statement.
    var isReusable: Bool { (wasSettled || loaded is OpenFile) && hidden == nil && hasSameStamp }

    /// Whether the path still holds these bytes of a log, with more behind them.
    var hasOnlyGrown: Bool {
        guard let file, FileStatus(path: path)?.isSameFile(as: file.status) == true else { return false }
        return file.isIntact && file.hasGrown
    }

    var otherWriter: OtherWriter? { file.flatMap { OtherWriter.of($0, at: path) } }

    /// Whether another program is, or has been, adding to it.
    var isLive: Bool { otherWriter != nil || hasOnlyGrown }

    /// Whether the path still holds these bytes.
    package func isCurrent() -> Bool {
        if isReusable { return true }
        guard let file, let loaded = loaded as? MemoryContent else { return hasSameStamp || hasOnlyLostALink }
        guard let now = try? OpenFile(path: path), now.count == file.count else { return false }
        return (try? now.bytes(0..<now.count)) == loaded.bytes(0..<loaded.count)
    }

    /// Clearing away the backup that a crash left changes the stamp too.
    private var hasOnlyLostALink: Bool {
        guard let then = file?.status, let now = FileStatus(path: path) else { return false }
        return now.hasSameContent(as: then) && now.linkCount < then.linkCount
    }

    /// Throws if another program wrote into the file while its bytes were being read.
    package func requireIntact() throws { try loaded?.requireUnchanged() }

    package func requireWritable() throws {
        if FileStatus(path: folder) != nil, access(folder, W_OK) != 0 {
            throw Diagnostic(
                "cannot write \(name): its folder \(folder) takes no new file: \(SystemError().reason)",
                hint: "a save writes a new file beside the old one", obstacle: .system)
        }
        guard let status = FileStatus(path: path) else { return }
        guard status.permissions & 0o222 != 0 else {
            throw Diagnostic(
                "cannot write \(name): the file is read-only", hint: "allow it with chmod u+w, or work on a copy",
                obstacle: .system)
        }
        guard access(path, W_OK) == 0 else {
            throw Diagnostic("cannot write \(name): \(SystemError().reason)", obstacle: .system)
        }
    }
}
