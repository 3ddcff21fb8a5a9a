import Testing

@testable import DocBase
@testable import DocCore
@testable import DocFiles
@testable import DocQuery

/// A commit of two files is all or nothing, whichever call fails and wherever it is cut.
struct CommitTests {
    struct Layout: CustomTestStringConvertible {
        let second: String
        let secondExists: Bool

        var testDescription: String { second + (secondExists ? "" : ", new") }
        var old: [String: String] {
            ["a.json": "[1]", "sub/keep.txt": ""].merging(secondExists ? [second: "[1]"] : [:]) { $1 }
        }
        var new: [String: String] {
            ["a.json": "[1, 2]", "sub/keep.txt": "", second: secondExists ? "[1, 2]" : "[\n  2\n]\n"]
        }
        var load: String { "load \"\(second)\" as b; " }
        var commit: String { load + "begin; a insert 2; create b; b insert 2; commit" }
    }

    static let layouts = [
        Layout(second: "b.json", secondExists: true), Layout(second: "sub/b.json", secondExists: true),
        Layout(second: "sub/b.json", secondExists: false),
    ]

    private func run(
        _ statements: String, in scratch: Scratch, on fileSystem: WatchedFileSystem, isReadOnly: Bool = false
    ) throws {
        var options = scratch.options
        options.isReadOnly = isReadOnly
        let connection = try Connection(folder: scratch.folder.path, options: options)
        connection.session.workspace.fileSystem = fileSystem
        try connection.call { try connection.run(statements, [:]) }
    }

    @Test func aFolderCountsAsLockedOnlyOnceItIs() throws {
        let scratch = try Scratch()
        let holder = try FolderLocks([scratch.folder.path], monitor: Monitor()) { _ in }
        let other = try FolderLocks([], monitor: Monitor()) { _ in }
        #expect(throws: Diagnostic.self) { try other.add(holder.folders, patience: 0, monitor: Monitor()) { _ in } }
        #expect(holder.folders.count == 1 && other.folders.isEmpty)
    }

    private func data(_ disk: [String: String]) -> [String: String] { disk.filter { !$0.key.contains(".docshell") } }

    @Test(arguments: layouts)
    func eachCallFailsInTurn(layout: Layout) throws {
        var refusals = 0
        for call in 0... {
            let scratch = try Scratch(layout.old)
            let fileSystem = WatchedFileSystem(in: scratch, failingCall: call)
            do {
                try run(layout.commit, in: scratch, on: fileSystem)
                #expect(data(scratch.files) == layout.new, "call \(call)")
            } catch let error as StoreError {
                refusals += 1
                #expect(error.message.contains(".json: input/output error"))
                #expect(scratch.files == layout.old, "call \(call)")
            }
            if fileSystem.callCount <= call { break }
        }
        #expect(refusals > 15)
    }

    @Test(arguments: layouts)
    func aCrashAtAnyMomentLeavesAllOrNothing(layout: Layout) throws {
        let first = try Scratch(layout.old)
        let commit = WatchedFileSystem(in: first)
        try run(layout.commit, in: first, on: commit)
        let reported = commit.possibleDisks

        // Recovery may be cut too, so what it can leave joins the disks to try.
        var (seen, waiting) = (commit.everPossibleDisks, Array(commit.everPossibleDisks))
        var outcomes: Set<[String: String]> = []
        while let disk = waiting.popLast() {
            let scratch = try Scratch(disk)
            let recovery = WatchedFileSystem(in: scratch)
            try run(layout.load + "a count", in: scratch, on: recovery)
            try run(layout.load + "b seed once []", in: scratch, on: WatchedFileSystem(in: scratch))
            var outcome = scratch.files
            if outcome[layout.second] == "[]\n" { outcome[layout.second] = nil }
            #expect(outcome == layout.new || (outcome == layout.old && !reported.contains(disk)), "from \(disk)")
            outcomes.insert(outcome)
            waiting += recovery.everPossibleDisks.filter { seen.insert($0).inserted }

            // One that may not write sees the same.
            let untouched = try Scratch(disk)
            let count = outcome == layout.new ? 2 : 1
            let check = "assert count(a) == \(count)" + (layout.secondExists ? "; assert count(b) == \(count)" : "")
            try run(layout.load + check, in: untouched, on: WatchedFileSystem(in: untouched), isReadOnly: true)
            #expect(untouched.files == disk)
        }
        #expect(outcomes == [layout.old, layout.new])
    }

    // MARK: Appending in place

    static let logs = ["a.json": "[1]", "b.jsonl": "{\"n\":1}\n", "sub/c.jsonl": "{\"n\":1}"]
    static let appends = [
        "b insert [{n: 2}, {n: 3000}]", "begin; a insert 2; b insert {n: 2}; c insert [{n: 2}, {n: 3}]; commit",
    ]
    static let loadLog = "load \"sub/c.jsonl\"; "

    @Test(arguments: appends)
    func anAppendIsAllOrNothing(statements: String) throws {
        let first = try Scratch(Self.logs)
        let commit = WatchedFileSystem(in: first)
        try run(Self.loadLog + statements, in: first, on: commit)
        let (new, reported) = (first.files, commit.possibleDisks)
        #expect(new["b.jsonl"]?.hasPrefix("{\"n\":1}\n{\"n\":2}\n") == true)

        for call in 0..<commit.callCount {
            let scratch = try Scratch(Self.logs)
            let fileSystem = WatchedFileSystem(in: scratch, failingCall: call)
            let succeeds = (try? run(Self.loadLog + statements, in: scratch, on: fileSystem)) != nil
            #expect(data(scratch.files) == (succeeds ? new : Self.logs), "call \(call)")
        }

        var (seen, waiting) = (commit.everPossibleDisks, Array(commit.everPossibleDisks))
        while let disk = waiting.popLast() {
            let scratch = try Scratch(disk)
            let recovery = WatchedFileSystem(in: scratch)
            try run(Self.loadLog + "[(b count), (c count)]", in: scratch, on: recovery)
            let outcome = data(scratch.files)
            #expect(outcome == new || (outcome == Self.logs && !reported.contains(disk)), "from \(disk)")
            waiting += recovery.everPossibleDisks.filter { seen.insert($0).inserted }
        }
    }
}
