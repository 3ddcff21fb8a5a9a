import DocQuery
import Foundation
import Testing

@Suite struct UpgradeTests {
    struct First: Codable { var id: Int, price: Double }
    struct Second: Codable { var id: Int, cents: Int }
    struct Third: Codable, Equatable { var id: Int, cost: Int }

    static let migrations: [DocumentStore.Migration] = [
        .init("cents", of: "items") { (old: First) in Second(id: old.id, cents: Int(old.price * 100)) },
        .init("cost", "items rename cents to cost"),
    ]
    static let seeds = [#"[{"id": 1, "price": 4.5}]"#, #"[{"id": 1, "cents": 450}]"#, #"[{"id": 1, "cost": 450}]"#]

    /// Each launch is of a version from 0 to 2, and its seed may be broken.
    @Test(arguments: [[2], [0, 2], [1, 2], [0, 1, 2]], [0, 1, 2, 3])
    func everyWayLeadsToTheSameData(versions: [Int], brokenLaunches: Int) async throws {
        let scratch = try Scratch([:])
        for (launch, version) in (versions + [2]).enumerated() {
            let isBroken = launch < min(brokenLaunches, versions.count)
            let seed = DocumentStore.Seed("items", data: Data((isBroken ? "[{" : Self.seeds[version]).utf8))
            let outcome: Void? = try? await scratch.open().prepare(
                seeds: [seed], migrations: Array(Self.migrations.prefix(version)))
            #expect((outcome == nil) == isBroken)
        }
        let stored = Data((scratch.files["items.json"] ?? "").utf8)
        #expect(try JSONDecoder().decode([[String: Int]].self, from: stored) == [["id": 1, "cost": 450]])
    }

    struct Sealed: Codable {
        enum Key: CodingKey { case token, sealed, count }
        var sealed: String

        init(from decoder: any Decoder) throws {
            let values = try decoder.container(keyedBy: Key.self)
            sealed =
                try values.decodeIfPresent(String.self, forKey: .sealed)
                ?? String(values.decode(String.self, forKey: .token).reversed())
            _ = try? values.decode(Int.self, forKey: .count)
        }

        func encode(to encoder: any Encoder) throws {
            var values = encoder.container(keyedBy: Key.self)
            try values.encode(sealed, forKey: .sealed)
        }
    }
    struct Account: Codable { var id: Int, logins: [Sealed] }

    @Test func aSaveUpgradesAtAnyDepth() async throws {
        let scratch = try Scratch(["t.json": #"[{"id":1,"logins":[{"token":"ab","count":"many","own":1}]}]"#])
        let accounts = try scratch.open().collection("t", of: Account.self)
        try await accounts.save(accounts.all())
        #expect(scratch.files["t.json"] == #"[{"id":1,"logins":[{"count":"many","own":1,"sealed":"ba"}]}]"#)
    }

    struct Guest: Codable { var name: String }
    struct Event: Codable { var id: Int, host: Third, guests: [Guest] }

    @Test func nobodyGetsAnothersFields() async throws {
        let scratch = try Scratch([
            "t.json": #"[{"id":1,"host":{"id":7,"cost":1,"phone":"1"},"guests":[{"name":"Cy","diet":"b"}]}]"#
        ])
        try await scratch.open().collection("t", of: Event.self).update(1) {
            ($0.host, $0.guests) = (Third(id: 8, cost: 1), [Guest(name: "Dee")])
        }
        #expect(scratch.files["t.json"] == #"[{"id":1,"host":{"id":8,"cost":1},"guests":[{"name":"Dee"}]}]"#)
    }

    @Test func deletingTakesModelsAndIds() async throws {
        let items = try DocumentStore.inMemory().collection("t", of: Third.self)
        let saved = try await items.save((1...4).map { Third(id: $0, cost: 0) })
        #expect(try await items.delete(saved[0]))
        #expect(try await items.delete(ids: [2, 3, 9]) == 2)
        await #expect(throws: StoreError.self) { try await items.delete([4]) }
        #expect(try await items.all() == [saved[3]])
    }

    struct Day: Codable, Equatable { var id: String, note: String? = nil }

    @Test(arguments: [
        ["2024-01-02", "2024-01-02T00:00:00Z"],
        ["0000000a-0000-4000-8000-000000000000", "0000000A-0000-4000-8000-000000000000"],
    ])
    func textKeysAreComparedAsSwiftDoes(ids: [String]) async throws {
        let days = try DocumentStore.inMemory().collection("t", of: Day.self)
        try await days.save(Day(id: ids[0]))
        #expect(try await days.find(ids[1]) == nil)
        #expect(try await !days.delete(ids[1]))
        try await days.save([Day(id: ids[1], note: "b"), Day(id: ids[0], note: "a")])
        try await days.update(ids[1]) { $0.note = "c" }
        #expect(try await days.all().map(\.note) == ["a", "c"])
        #expect(try await days.delete(ids[1]))
        #expect(try await days.all().map(\.id) == [ids[0]])
    }

    struct Visit: Codable { var id: Int, dayId: String }

    @Test func referencesToTextKeysAreComparedSoToo() async throws {
        let ids = ["2024-01-02", "2024-01-02T00:00:00Z"]
        let store = try DocumentStore.inMemory()
        let (days, visits) = (store.collection("days", of: Day.self), store.collection("visits", of: Visit.self))
        try await visits.relate(\.dayId, to: days, onDelete: .cascade)
        try await days.save(ids.map { Day(id: $0) })
        try await visits.save(ids.enumerated().map { Visit(id: $0, dayId: $1) })
        #expect(try await visits.belonging(to: ids[1], in: days).all().map(\.id) == [1])
        try await days.delete(ids[1])
        #expect(try await visits.all().map(\.id) == [0])
    }

    @Test func aDeleteTakesTheKeyThatIsTheSame() async throws {
        let scratch = try Scratch(["t.json": #"[{"id":1},{"id":"1"},{"id":"2024-01-02","note":5}]"#])
        let days = try scratch.open().collection("t", of: Day.self)
        #expect(try await days.delete(ids: ["1", "2024-01-02T00:00:00Z"]) == 1)
        #expect(scratch.files["t.json"] == #"[{"id":1},{"id":"2024-01-02","note":5}]"#)
    }

    @Test func aMigrationKeepsUnknownFieldsAtAnyDepth() async throws {
        let text = #"[{"id":1,"host":{"id":7,"cost":1,"phone":"1"},"guests":[{"name":"Cy","diet":"b"}]}]"#
        let scratch = try Scratch(["t.json": text])
        try await scratch.open().prepare(migrations: [
            .init("m", of: "t") { (old: Event) in
                Event(id: 1, host: Third(id: 7, cost: 2), guests: old.guests + [Guest(name: "Di")])
            }
        ])
        #expect(
            scratch.files["t.json"]
                == #"[{"id":1,"host":{"id":7,"cost":2,"phone":"1"},"guests":[{"name":"Cy","diet":"b"},{"name":"Di"}]}]"#
        )
    }

    @Test func aNameIsTakenAsItIsSpelled() async throws {
        let scratch = try Scratch(["notes-a-b.json": #"[{"id":"1"}]"#])
        let notes = try scratch.open().collection("notes_a_b", of: Day.self)
        #expect(try await notes.count() == 0)
        try await notes.save(Day(id: "2"))
        #expect(scratch.files["notes-a-b.json"] == #"[{"id":"1"}]"# && scratch.files["notes_a_b.json"] != nil)
    }

    struct Order: Codable { var id: Int, day: Day? }

    @Test func nilClearsAReferenceThatAStatementHasLoaded() async throws {
        let scratch = try Scratch(["orders.json": #"[{"id":1,"dayId":"a"}]"#, "days.json": #"[{"id":"a"}]"#])
        let store = try scratch.open()
        var orders: [Order] = try await store.fetch("orders relate dayId as day")
        orders[0].day = nil
        try await store.upsert(orders, into: "orders")
        #expect(scratch.files["orders.json"] == #"[{"id":1,"dayId":null}]"#)
    }

    @Test func aSetOrADictionaryIsADocument() async throws {
        let scratch = try Scratch(["seen.json": "[3, 1]"])
        let store = try scratch.open()
        try await store.document("seen", default: Set<Int>()).update { $0.insert(2) }
        #expect(scratch.files["seen.json"] == "[3, 1, 2]")
        let (stars, key) = (store.document("stars", default: [UUID: Int]()), UUID())
        try await stars.set([key: 5])
        #expect(try await stars.get() == [key: 5])
        let guests = store.document("guests", default: ["a": Guest(name: "A")])
        try await guests.set(["b": Guest(name: "B"), "c": Guest(name: "C")])
        try await guests.update { $0["b"] = nil }
        #expect(try await guests.get().mapValues(\.name) == ["c": "C"])
    }

    @Test func undoOutlivesAMoveOfTheContainer() async throws {
        let scratch = try Scratch()
        let containers = (0..<2).map { _ in scratch.root.appending(path: "Containers/Data/Application/\(UUID())") }
        func open(_ container: URL) throws -> DocumentStore {
            var options = DocumentStore.Options()
            (options.supportFolder, options.keepsUndoHistory) = (container.appending(path: "support"), true)
            return try DocumentStore(folder: container, options: options)
        }
        try FileManager.default.createDirectory(at: containers[0], withIntermediateDirectories: true)
        try await open(containers[0]).run("create t; t insert {id: 1}; t insert {id: 2}")
        try FileManager.default.moveItem(at: containers[0], to: containers[1])
        #expect(try await open(containers[1]).fetch("undo; t get id", as: Int.self) == [1])
    }
}
