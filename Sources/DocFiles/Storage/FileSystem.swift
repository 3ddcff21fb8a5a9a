import CDocSystem
import DocBase
import DocCore
import DocLibc

/// The calls by which a commit changes the disk. Tests fail each one in turn. They throw `SystemError`.
protocol FileSystem {
    /// Makes a file that did not exist, and returns its descriptor.
    func create(_ path: String, mode: mode_t) throws -> Int32
    func write(_ bytes: Bytes, to descriptor: Int32) throws
    /// Appends a range of a file.
    func copy(_ range: Range<Int>, of file: OpenFile, to descriptor: Int32) throws
    /// Mode, owner and extended attributes.
    func copyMetadata(of file: OpenFile, to descriptor: Int32) throws
    func sync(_ descriptor: Int32) throws
    func close(_ descriptor: Int32) throws
    func link(_ path: String, as newPath: String) throws
    func rename(_ path: String, to newPath: String) throws
    func remove(_ path: String) throws
    func syncFolder(_ path: String) throws
    func openToAppend(_ path: String) throws -> Int32
    /// Durably.
    func overwrite(_ path: String, at offset: Int, with bytes: Bytes) throws
    /// Durably.
    func truncate(_ path: String, to size: Int) throws
}

struct SystemFileSystem: FileSystem {
    func create(_ path: String, mode: mode_t) throws -> Int32 {
        try SystemError.check { open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode) }
    }

    func write(_ bytes: Bytes, to descriptor: Int32) throws {
        try Descriptors.write(bytes, to: descriptor)
    }

    func copy(_ range: Range<Int>, of file: OpenFile, to descriptor: Int32) throws {
        var offset = range.lowerBound
        while offset < range.upperBound,
            case let copied = dsh_copy_range(
                file.descriptor, Int64(offset), descriptor, Int64(range.upperBound - offset)), copied > 0
        {
            offset += Int(copied)
        }
        // Where the kernel cannot copy, a plain write either works or names the real cause.
        try file.forEachBlock(in: offset..<range.upperBound) { try write($0, to: descriptor) }
        if range.count > 1 << 20 { dsh_start_writeback(descriptor) }
    }

    func copyMetadata(of file: OpenFile, to descriptor: Int32) throws {
        let (old, new) = (try FileStatus(descriptor: file.descriptor), try FileStatus(descriptor: descriptor))
        if old.owner != new.owner || old.group != new.group, fchown(descriptor, old.owner, old.group) != 0 {
            throw Diagnostic(
                "cannot save \(file.name) with its owner and group kept: \(SystemError().reason)",
                hint: "run as its owner, or work on a copy")
        }
        try SystemError.check { dsh_copy_attributes(file.descriptor, descriptor) }
        if try FileStatus(descriptor: descriptor).permissions != old.permissions {
            try SystemError.check { fchmod(descriptor, old.permissions) }
        }
    }

    func sync(_ descriptor: Int32) throws {
        try SystemError.check { dsh_sync(descriptor) }
    }

    func close(_ descriptor: Int32) throws {
        guard DocLibc.close(descriptor) == 0 || errno == EINTR else { throw SystemError() }
    }

    func link(_ path: String, as newPath: String) throws {
        try SystemError.check { DocLibc.link(path, newPath) }
    }

    func rename(_ path: String, to newPath: String) throws {
        try SystemError.check { DocLibc.rename(path, newPath) }
    }

    func remove(_ path: String) throws {
        guard unlink(path) == 0 || errno == ENOENT else { throw SystemError() }
    }

    func syncFolder(_ path: String) throws {
        let descriptor = try SystemError.check { open(path, O_RDONLY | O_CLOEXEC) }
        defer { _ = DocLibc.close(descriptor) }
        // EINVAL: this file system has nothing to sync for a folder.
        guard dsh_sync(descriptor) == 0 || errno == EINVAL else { throw SystemError() }
    }

    func openToAppend(_ path: String) throws -> Int32 {
        try SystemError.check { open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC) }
    }

    func overwrite(_ path: String, at offset: Int, with bytes: Bytes) throws {
        try changeInPlace(path) { descriptor in
            try SystemError.check { lseek(descriptor, off_t(offset), SEEK_SET) }
            try write(bytes, to: descriptor)
        }
    }

    func truncate(_ path: String, to size: Int) throws {
        try changeInPlace(path) { descriptor in try SystemError.check { ftruncate(descriptor, off_t(size)) } }
    }

    /// It follows no link, as a commit record from elsewhere must not reach outside its folder.
    private func changeInPlace(_ path: String, _ change: (Int32) throws -> Void) throws {
        let descriptor = try SystemError.check { open(path, O_WRONLY | O_NOFOLLOW | O_CLOEXEC) }
        defer { _ = DocLibc.close(descriptor) }
        try change(descriptor)
        try sync(descriptor)
    }
}

extension FileSystem {
    /// Makes a new file with that content and syncs it. With `model`, it gets that file's metadata.
    func writeDurably(
        _ content: any ByteContent, to path: String, like model: OpenFile?, progress: (Int) throws -> Void = { _ in }
    ) throws {
        let descriptor = try create(path, mode: model == nil ? 0o666 : 0o600)
        do {
            try append(content, to: descriptor, progress: progress)
            if let model { try copyMetadata(of: model, to: descriptor) }
            try sync(descriptor)
        } catch {
            try? close(descriptor)
            throw error
        }
        try close(descriptor)
    }

    /// Long ranges of files are copied by the kernel, and what lies between them is written in blocks.
    private func append(_ content: any ByteContent, to descriptor: Int32, progress: (Int) throws -> Void) throws {
        let spliced = content as? SplicedContent ?? SplicedContent(unchanged: content)
        var (position, written) = (0, 0)
        func catchUp() throws {
            try spliced.forEachBlock(in: written..<position) { block in
                try write(block, to: descriptor)
                // The disk works while the rest is made, which leaves the sync less to wait for.
                if written >> 22 != (written + block.count) >> 22 { dsh_start_writeback(descriptor) }
                written += block.count
                try progress(written)
            }
        }
        for piece in spliced.pieces {
            guard piece.range.count >= 1 << 16, let file = (piece.source ?? spliced.original) as? OpenFile else {
                position += piece.range.count
                continue
            }
            try catchUp()
            for start in stride(from: piece.range.lowerBound, to: piece.range.upperBound, by: 8 << 20) {
                let range = start..<min(start + 8 << 20, piece.range.upperBound)
                try copy(range, of: file, to: descriptor)
                written += range.count
                try progress(written)
            }
            position = written
        }
        try catchUp()
    }
}
