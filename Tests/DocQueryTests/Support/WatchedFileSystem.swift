import Foundation

@testable import DocBase
@testable import DocCore
@testable import DocFiles

/// Makes a commit's calls, fails the one that it is told to, and notes what a crash could leave before each.
final class WatchedFileSystem: FileSystem {
    /// The text of each file, by its path in the store.
    typealias Disk = [String: String]

    private(set) var callCount = 0
    private var crashes: Set<Disk> = []
    private let failingCall: Int?
    private let scratch: Scratch
    private let system = SystemFileSystem()

    /// Each file's content as it is written, and as far as it is synced.
    private var contents: [(written: String, synced: String)] = []
    private var openFiles: [Int32: Int] = [:]
    private var names: [String: Int] = [:]
    private var syncedNames: [String: Int] = [:]
    /// Changes of names that no sync of their folder has covered. Any of them may be lost.
    private var unsynced: [[String: Int?]] = []

    init(in scratch: Scratch, failingCall: Int? = nil) {
        self.scratch = scratch
        self.failingCall = failingCall
        for (name, text) in scratch.files {
            names[Paths.join(scratch.folder.path, name)] = contents.count
            contents.append((text, text))
        }
        syncedNames = names
    }

    /// What the disk may hold if the process, or the power, is cut now.
    var possibleDisks: Set<Disk> {
        Set(
            (0..<1 << unsynced.count).flatMap { mask -> [Disk] in
                var names = syncedNames
                for (index, change) in unsynced.enumerated() where mask >> index & 1 == 1 {
                    for (path, file) in change { names[path] = file }
                }
                let files = Dictionary(
                    uniqueKeysWithValues: names.map { (Paths.relative($0, to: scratch.folder.path), contents[$1]) })
                let torn = files.mapValues { String($0.written.prefix(($0.written.count + $0.synced.count) / 2)) }
                return [files.mapValues(\.written), files.mapValues(\.synced), torn]
            })
    }

    /// The same for every moment so far.
    var everPossibleDisks: Set<Disk> { crashes.union(possibleDisks) }

    private func begin() throws {
        if failingCall == nil { crashes.formUnion(possibleDisks) }
        callCount += 1
        if callCount - 1 == failingCall { throw SystemError(EIO) }
    }

    private func change(_ change: [String: Int?]) {
        for (path, file) in change { names[path] = file }
        unsynced.append(change)
    }

    func create(_ path: String, mode: mode_t) throws -> Int32 {
        try begin()
        let descriptor = try system.create(path, mode: mode)
        openFiles[descriptor] = contents.count
        change([path: contents.count])
        contents.append(("", ""))
        return descriptor
    }

    func write(_ bytes: Bytes, to descriptor: Int32) throws {
        try begin()
        try system.write(bytes, to: descriptor)
        if let file = openFiles[descriptor] { contents[file].written += bytes.string }
    }

    func copy(_ range: Range<Int>, of file: OpenFile, to descriptor: Int32) throws {
        try write(file.bytes(range), to: descriptor)
    }

    func copyMetadata(of file: OpenFile, to descriptor: Int32) throws {
        try begin()
        try system.copyMetadata(of: file, to: descriptor)
    }

    func sync(_ descriptor: Int32) throws {
        try begin()
        if let file = openFiles[descriptor] { contents[file].synced = contents[file].written }
    }

    func close(_ descriptor: Int32) throws {
        try system.close(descriptor)
        try begin()
    }

    func link(_ path: String, as newPath: String) throws {
        try begin()
        try system.link(path, as: newPath)
        change([newPath: names[path]])
    }

    func rename(_ path: String, to newPath: String) throws {
        try begin()
        try system.rename(path, to: newPath)
        change([path: nil, newPath: names[path]])
    }

    func remove(_ path: String) throws {
        try begin()
        try system.remove(path)
        change([path: nil])
    }

    func openToAppend(_ path: String) throws -> Int32 {
        try begin()
        let descriptor = try system.openToAppend(path)
        openFiles[descriptor] = names[path]
        return descriptor
    }

    func overwrite(_ path: String, at offset: Int, with bytes: Bytes) throws {
        try changeInPlace(path) { try system.overwrite(path, at: offset, with: bytes) }
    }

    func truncate(_ path: String, to size: Int) throws {
        try changeInPlace(path) { try system.truncate(path, to: size) }
    }

    private func changeInPlace(_ path: String, _ change: () throws -> Void) throws {
        try begin()
        try change()
        let text = try String(contentsOfFile: path, encoding: .utf8)
        if let file = names[path] { contents[file] = (text, text) }
    }

    func syncFolder(_ folder: String) throws {
        try begin()
        let isCovered = { (change: [String: Int?]) in change.keys.allSatisfy { Paths.folder(of: $0) == folder } }
        for (path, file) in unsynced.filter(isCovered).joined() { syncedNames[path] = file }
        unsynced.removeAll(where: isCovered)
    }
}
