import DocQuery
import Foundation
import Synchronization
import Testing

private struct Habit: Codable, Equatable {
    var id: Int?
    var name: String
    var note: String?
}

private let habits = #"[{"id": 1, "name": "walk", "note": "daily", "extra": 1.0}, {"id": 2, "name": "read"}]"#

struct DocumentStoreTests {
    private let scratch: Scratch
    private let store: DocumentStore

    init() throws {
        scratch = try Scratch(["habits.json": habits, "log.jsonl": ""])
        store = try scratch.open()
    }

    @Test func argumentsAreValuesAndDoNotLast() async throws {
        #expect(try await store.fetch("habits where name == $n", ["n": "read"]) == [Habit(id: 2, name: "read")])
        #expect(try await store.fetch("habits where name == $n", ["n": "\" or true delete"], as: Habit.self) == [])
        #expect(try await store.value(of: "habits where id in $ids count", ["ids": [1, 2, 3]]) == 2)
        #expect(try await store.value(of: "habits where id == 9 first", as: Habit?.self) == nil)
        await #expect(throws: StoreError.self) { try await store.run("print $n") }
    }

    @Test func anInsertGivesKeysAndKeepsOrder() async throws {
        #expect(try await store.insert([Habit(name: "swim", note: "é")], into: "habits").map(\.id) == [3])
        #expect(scratch.files["habits.json"] == habits.dropLast() + #", {"id": 3, "name": "swim", "note": "é"}]"#)
    }

    @Test func anUpsertClearsWhatIsNilAndKeepsWhatItDoesNotKnow() async throws {
        let store = try scratch.open { $0.keepsUndoHistory = true }
        try await store.upsert([Habit(id: 1, name: "run"), Habit(id: 2, name: "read")], into: "habits")
        #expect(scratch.files["habits.json"] == #"[{"id": 1, "name": "run", "extra": 1.0}, {"id": 2, "name": "read"}]"#)
        try await store.run("undo")
        #expect(scratch.files["habits.json"] == habits)
    }

    @Test func errorsSayWhereAndWriteNothing() async throws {
        let doubt = await #expect(throws: StoreError.self) {
            try await store.fetch("habits where nmae", as: Habit.self)
        }
        #expect(doubt?.description.contains("1:14") == true && doubt?.description.contains("`name`") == true)
        let syntax = await #expect(throws: StoreError.self) { try await store.run("habits delete all; habits where") }
        #expect(syntax?.code == .syntax)
        let taken = await #expect(throws: StoreError.self) {
            try await store.insert([Habit(id: 1, name: "")], into: "habits")
        }
        let missing = await #expect(throws: StoreError.self) { try await store.run("plans") }
        #expect(taken?.code == .duplicateKey && missing?.code == .missingCollection && doubt?.code == nil)
        await #expect(throws: StoreError.self) { try await store.run("begin; habits delete all") }
        await #expect(throws: StoreError.self) {
            try await scratch.open { $0.isReadOnly = true }.run("habits delete all")
        }
        await #expect(throws: DecodingError.self) { try await store.fetch("habits get id", as: String.self) }
        #expect(scratch.files["habits.json"] == habits)
        #expect(try await store.value(of: "habits count") == 2)
    }

    @Test func aWriteWhoseResultDoesNotDecodeIsNotSaved() async throws {
        await #expect(throws: DecodingError.self) { try await store.fetch("habits update name = 1", as: Habit.self) }
        #expect(scratch.files["habits.json"] == habits)
    }

    @Test func aTransactionIsAllOrNothing() async throws {
        struct Stop: Error {}
        await #expect(throws: Stop.self) {
            try await store.transaction { transaction in
                try transaction.run("habits delete all; log insert {a: 1}")
                throw Stop()
            }
        }
        #expect(scratch.files == ["habits.json": habits, "log.jsonl": ""])
        let count: Int = try await store.transaction { transaction in
            try transaction.run("log insert {id: 1}")
            try? transaction.run("habits delete all; log insert {id: 1}")
            try? transaction.run("commit")
            return try transaction.value(of: "count(log) + count(habits)")
        }
        #expect(count == 3)
        #expect(scratch.files == ["habits.json": habits, "log.jsonl": "{\"id\":1}\n"])
    }

    @Test func storesOnOneFolderLoseNoUpdate() async throws {
        let stores = [store, try scratch.open()]
        try await withThrowingDiscardingTaskGroup { group in
            for index in 0..<20 {
                group.addTask {
                    try await stores[index % 2].transaction { transaction in
                        let extra: Int = try transaction.value(of: "habits first get extra")
                        try transaction.run("habits first update extra = $new", ["new": extra + 1])
                    }
                }
            }
        }
        #expect(try await store.value(of: "habits first get extra") == 21)
    }

    @Test func seedsAndMigrationsRunOnce() async throws {
        for _ in 0..<2 {
            try await store.seed("my plans", from: scratch.folder.appending(path: "habits.json"))
            try await store.migrate(
                "first \"one\"", "  `my plans` update id += 10\n  `my plans` last delete # only one")
        }
        #expect(try await store.fetch("`my plans` get id") == [11])
    }

    @Test func warningsAndProgressAreReported() async throws {
        let heard = Mutex<[String]>([])
        let store = try scratch.open { options in
            options.onWarning = { warning in heard.withLock { $0.append(warning.message) } }
            options.onProgress = { progress in heard.withLock { $0.append(progress.activity) } }
        }
        try await store.run("habits first update name = 1")
        #expect(heard.withLock { $0.contains("saving habits.json") && $0.contains { $0.contains("changes its type") } })
    }

    @Test func aWarningComesWithEveryCall() async throws {
        let count = Atomic(0)
        let store = try scratch.open { $0.onWarning = { _ in count.add(1, ordering: .relaxed) } }
        for _ in 0..<2 { _ = try await store.fetch("[1, \"a\"] sort | count", as: Int.self) }
        #expect(count.load(ordering: .relaxed) == 2)
    }

    @Test func thereIsNoUndoHistoryUnasked() async throws {
        try await scratch.open().run("habits delete all")
        #expect(try await store.value(of: "changes count") == 0)
    }

    @Test func aCancelledCallWritesNothingAndSparesTheNext() async throws {
        let (started, signal) = AsyncStream<Void>.makeStream()
        let endless = Task {
            try await store.transaction { transaction in
                try transaction.run("habits delete all")
                signal.finish()
                while true { try transaction.run("habits count") }
            }
        }
        for await _ in started {}
        let waiting = Task { try await store.run("log insert 1") }
        waiting.cancel()
        await #expect(throws: CancellationError.self) { try await waiting.value }
        endless.cancel()
        await #expect(throws: CancellationError.self) { try await endless.value }
        #expect(try await store.value(of: "count(habits) + count(log)") == 2)
    }

    @Test(.timeLimit(.minutes(10))) func changesComeFromAnyWriter() async throws {
        try await store.run("define habits.loud = upper(name)")
        var results = store.changes(of: "habits where id > $id get loud", ["id": 1], as: String.self)
            .makeAsyncIterator()
        #expect(try await results.next() == ["READ"])
        try await store.insert([Habit(name: "swim")], into: "habits")
        #expect(try await results.next() == ["READ", "SWIM"])
        try scratch.write(Data(#"[{"id": 5, "name": "sew"}]"#.utf8), to: "habits.json")
        #expect(try await results.next() == ["SEW"])
        var wrong = store.changes(of: "habitz", as: String.self).makeAsyncIterator()
        await #expect(throws: StoreError.self) { try await wrong.next() }
    }

    @Test func theDeepestDataFitsTheStack() async throws {
        indirect enum Nest: Decodable {
            case list([Nest])

            init(from decoder: any Decoder) throws { self = .list(try [Nest](from: decoder)) }
        }
        try scratch.write(
            Data((String(repeating: "[", count: 1000) + String(repeating: "]", count: 1000)).utf8), to: "deep.json")
        #expect(try await store.transaction { try $0.fetch("deep sort this", as: Nest.self).count } == 1)
    }
}
