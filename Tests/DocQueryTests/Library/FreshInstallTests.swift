import DocQuery
import Foundation
import Synchronization
import Testing

private struct Todo: Codable, Equatable {
    enum Priority: String, Codable { case low, high }
    struct Place: Codable, Equatable { var town: String? }

    var id: Int?
    var title: String
    var priority = Priority.low
    var dueDate: Date?
    var place: Place?
}

/// What works with a developer's data works with a new user's, who has little or none.
struct FreshInstallTests {
    private let scratch: Scratch

    init() throws { scratch = try Scratch(["todos.json": #"[{"id": 1, "title": "a", "priority": "low"}]"#]) }

    @Test(arguments: ["sort dueDate", "where dueDate == null", "sort place.town", "where not (dueDate < now())"])
    func aDeclaredFieldIsNoDoubt(stages: String) async throws {
        let store = try scratch.open()
        #expect(try await store.fetch("todos \(stages)", as: Todo.self).count == 1)
        #expect(try await store.value(of: "todos \(stages) first", as: Todo?.self)?.id == 1)
    }

    @Test func aFieldThatUsersHaveClearedIsOnlyAWarning() async throws {
        #expect(try await scratch.open().value(of: "todos where dueDate < now() count", as: Int.self) == 0)
    }

    @Test(arguments: ["sort dueDat", "where titel"])
    func anUndeclaredFieldStillIs(stages: String) async throws {
        await #expect(throws: StoreError.self) { try await scratch.open().fetch("todos \(stages)", as: Todo.self) }
    }

    @Test func aDeclaredFieldIsFoundAtAnyDepth() async throws {
        let store = try scratch.open()
        try await store.run(#"todos insert {title: "b", priority: "high", place: {zip: 1}}"#)
        #expect(try await store.value(of: "todos sort place.town", as: [Todo].self).count == 2)
        await #expect(throws: StoreError.self) { try await store.fetch("todos sort place.twon", as: Todo.self) }
    }

    @Test func aDeclaredFieldGoesByItsNameInTheFile() async throws {
        let store = try scratch.open { $0.usesSnakeCase = true }
        #expect(try await store.fetch("todos sort due_date", as: Todo.self).count == 1)
        await #expect(throws: StoreError.self) { try await store.fetch("todos sort dueDate", as: Todo.self) }
    }

    @Test func aFirstKeyFitsTheModel() async throws {
        struct Item<ID: Codable & Sendable>: Codable { var id: ID? }
        let store = try scratch.open()
        #expect(try await store.collection("a").save(Item<Int>()).id == 1)
        #expect(try await store.collection("b").save(Item<UUID>()).id != nil)
        #expect(try await store.collection("c").save(Item<String>()).id?.count == 36)
        try await store.run("create d")
        #expect(try await store.insert([Item<Int32>(), Item()], into: "d").map(\.id) == [1, 2])
    }

    @Test(arguments: [DocumentStore.DateStrategy.iso8601, .secondsSince1970, .millisecondsSince1970, .secondsSince2001])
    func nowIsStoredAndComparedInTheStoresForm(dates: DocumentStore.DateStrategy) async throws {
        let (store, before) = (try scratch.open { $0.dates = dates }, Date.now - 1)
        try await store.run(
            #"todos update dueDate = shift(now(), 1, "hours"); todos insert {title: "b", priority: "low", dueDate: now()}"#
        )
        let due = try await store.fetch("todos", as: Todo.self).map { $0.dueDate ?? .distantPast }
        let meanwhile = before...Date.now + 1
        #expect(meanwhile.contains(due[0] - 3600) && meanwhile.contains(due[1]))
        #expect(try await store.fetch(#"todos where dueDate > shift(now(), 5, "minutes") get title"#) == ["a"])
        #expect(scratch.files["todos.json"]?.contains(#""dueDate": ""#) == (dates == .iso8601))
    }

    @Test func aMigrationFromAnAbsentFieldStopsNoLaunch() async throws {
        let before = scratch.files["todos.json"]
        let store = try scratch.open()
        try await store.migrate("1", "todos rename name to title")
        try await store.migrate("2", "todos update title = upper(label); todos unset label")
        try await store.migrate("3", "todos where archived delete")
        #expect(scratch.files["todos.json"] == before)
        await #expect(throws: StoreError.self) { try await store.migrate("4", "todos where titel == null delete") }
        await #expect(throws: StoreError.self) { try await store.run("todos update title = upper(label)") }
    }

    @Test func aMigrationPicksNothingByAnAbsentField() async throws {
        let store = try scratch.open()
        try await store.migrate(
            "1", #"todos where not keep delete; todos where status != "on" or id > 1 update title = "old""#)
        #expect(try await store.fetch("todos get title") == ["a"])
        try await store.migrate(
            "2",
            "todos where rank == null update a = 1; todos where not seen update seen = true; todos where gone or id == 1 update b = 1"
        )
        #expect(try await store.value(of: "todos where a == 1 and seen and b == 1 count") == 1)
    }

    private static let seed = #"[{"id": 7, "title": "s", "priority": "high"}]"#

    @Test func createBeforeSeedStillSeeds() async throws {
        for _ in 0..<2 {
            let store = try scratch.open()
            try await store.run("create a; create b")
            try await store.seed("a", data: Data(Self.seed.utf8))
            try await store.seed("b", from: scratch.folder.appending(path: "todos.json"))
            #expect(try await store.value(of: "[count(a), count(b)]") == [1, 1])
        }
        let store = try scratch.open()
        try await store.run("a delete all")
        try await store.seed("a", data: Data(Self.seed.utf8))
        #expect(try await store.value(of: "a count") == 0)
    }

    @Test(arguments: [seed, #"{"a": \#(seed), "b": []}"#, String(seed.dropFirst().dropLast()) + "\n"])
    func textSeedsTheDocumentsInIt(text: String) async throws {
        for argument in [text, Data(text.utf8)] as [any Encodable & Sendable] {
            let store = try DocumentStore.inMemory()
            try await store.run("a seed $text", ["text": argument])
            #expect(try await store.fetch("a") == [Todo(id: 7, title: "s", priority: .high)])
        }
    }

    @Test(arguments: ["", "[{", "not json"]) func whatIsNoJSONSeedsNothing(text: String) async throws {
        let error = await #expect(throws: StoreError.self) { try await scratch.open().seed("a", data: Data(text.utf8)) }
        #expect(error?.code == .malformedData && scratch.files["a.json"] == nil)
    }

    @Test(.timeLimit(.minutes(10))) func aDocumentThatDoesNotDecodeIsLeftOutOfChanges() async throws {
        let warnings = Mutex<[String]>([])
        let store = try scratch.open { $0.onWarning = { warning in warnings.withLock { $0.append(warning.message) } } }
        var results = store.changes(of: "todos sort dueDate", as: Todo.self).makeAsyncIterator()
        #expect(try await results.next()?.count == 1)
        try await store.run(#"todos insert [{title: "b", priority: "urgent"}, {title: "c", priority: "low"}]"#)
        #expect(try await results.next()?.map(\.title) == ["a", "c"])
        #expect(warnings.withLock { $0.contains { $0.contains("urgent") } })
    }

    @Test func aSeedThatFailedAfterCreateIsStillDue() async throws {
        func launch() async throws -> Int {
            let store = try scratch.open()
            try await store.run("create a")
            try await store.seed("a", from: scratch.folder.appending(path: "seeds/all.json"))
            return try await store.value(of: "a where id == 7 count")
        }
        await #expect(throws: StoreError.self) { try await launch() }
        try scratch.write(Data(#"{"a": \#(Self.seed), "b": []}"#.utf8), to: "seeds/all.json")
        #expect(try await launch() == 1)
        try await scratch.open().run("a delete all")
        #expect(try await launch() == 0)
    }

    @Test(arguments: [" \n", "null", #"{"other": [{"id": 1}]}"#]) func whatHoldsNoDocumentsSeedsNothing(text: String)
        async throws
    {
        await #expect(throws: StoreError.self) { try await scratch.open().seed("a", data: Data(text.utf8)) }
        #expect(scratch.files["a.json"] == nil)
    }

    @Test func anEnvelopeIsNoSeedAndTheSeedStaysDueAfterCreate() async throws {
        let (store, source) = (try scratch.open(), scratch.folder.appending(path: "seeds/all.json"))
        try scratch.write(Data(#"{"data": \#(Self.seed), "total": 1}"#.utf8), to: "seeds/all.json")
        await #expect(throws: StoreError.self) { try await store.seed("a", from: source) }
        try await store.run("create a")
        try scratch.write(Data(Self.seed.utf8), to: "seeds/all.json")
        try await scratch.open().seed("a", from: source)
        #expect(try await store.fetch("a get id") == [7])
    }
}
