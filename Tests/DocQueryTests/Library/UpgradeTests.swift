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

    struct Day: Codable { var id: String }

    @Test func aKeyThatOnlyLooksTheSameOverwritesNothing() async throws {
        let scratch = try Scratch(["t.json": #"[{"id":"2024-01-02"}]"#])
        await #expect(throws: StoreError.self) {
            try await scratch.open().collection("t").save(Day(id: "2024-01-02T00:00:00Z"))
        }
        #expect(scratch.files["t.json"] == #"[{"id":"2024-01-02"}]"#)
    }
}
