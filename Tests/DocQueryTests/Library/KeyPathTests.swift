import DocQuery
import Foundation
import Synchronization
import Testing

private let decodings = Mutex(0)

@Suite struct KeyPathTests {
    enum Status: String, Codable, Comparable {
        case open, done
        static func < (left: Status, right: Status) -> Bool { left == .open && right == .done }
    }
    struct Place: Codable, Equatable { var city: String? }
    struct Item: Codable, Equatable {
        var id: Int, title: String, price: Double, due: Date?, isDone: Bool, status: Status, place: Place
        var shout: String { title.uppercased() }
        enum CodingKeys: String, CodingKey {
            case id
            case title = "name"
            case price, due, isDone, status, place
        }
    }

    /// Texts that the language takes for numbers, dates or each other, and Swift does not.
    static let texts = [
        "a", "B", "b", "10", "9", "9.0", "é", "e\u{301}", "", "2024-01-02", "2024-01-02T00:00:00Z", "Zoë", "😀",
        "\u{FFFD}",
    ]

    @Test(arguments: 0..<6) func theEngineGivesSwiftsAnswers(seed: Int) async throws {
        var random = TextGenerator(seed: seed)
        func text() -> String {
            (seed % 2 == 0 ? "" : "\(random.next() % 40)") + Self.texts.randomElement(using: &random)!
        }
        let items = (0..<300).map { id in
            Item(
                id: id, title: text(), price: Double(Int.random(in: -90...90, using: &random)) / 7,
                due: id % 3 == 0 ? nil : Date(timeIntervalSince1970: Double(random.next() % 200) * 1e5),
                isDone: .random(using: &random), status: random.next() % 2 == 0 ? .open : .done,
                place: Place(city: id % 4 == 0 ? nil : text()))
        }
        var options = DocumentStore.Options()
        options.usesSnakeCase = seed > 3
        let all = try DocumentStore.inMemory(options: options).collection("t", of: Item.self)
        try await all.save(items)
        let (title, day) = (items[250].title, Date(timeIntervalSince1970: 9e6))
        let cases: [(DocumentCollection<Item>, [Item])] = [
            (all.filter(\.title, equals: title), items.filter { $0.title == title }),
            (all.filter(\.title, in: "9"..."b"), items.filter { ("9"..."b").contains($0.title) }),
            (all.filter(\.shout, equals: title.uppercased()), items.filter { $0.shout == title.uppercased() }),
            (all.filter(\.due, equals: nil).filter(\.isDone), items.filter { $0.due == nil && $0.isDone }),
            (all.filter(\.due, in: ..<day), items.filter { $0.due.map { $0 < day } == true }),
            (all.filter(\.place.city) { $0?.isEmpty == false }, items.filter { $0.place.city?.isEmpty == false }),
            (all.filter(\.status, in: [.done]).limit(5, offset: 3), Array(items.filter { $0.status == .done }[3..<8])),
            (all.sorted(by: \.title), items.sorted { $0.title < $1.title }),
            (
                all.sorted(by: \.price, descending: true).limit(20),
                Array(items.sorted { $0.price > $1.price }.prefix(20))
            ),
            (all.sorted(by: \.due, descending: true), items.sorted { $0.due ?? .distantPast > $1.due ?? .distantPast }),
            (
                all.sorted(by: \.status).sorted(by: \.price),
                items.sorted { ($0.status, $0.price) < ($1.status, $1.price) }
            ),
            (
                all.sorted(by: \.title).filter { $0.id < 99 }.limit(4),
                Array(items[..<99].sorted { $0.title < $1.title }[..<4])
            ),
        ]
        for (index, (collection, expected)) in cases.enumerated() {
            let difference = try await zip(collection.all(), expected).first { $0 != $1 }
            #expect(difference == nil, "case \(index)")
            #expect(try await collection.count() == expected.count, "case \(index)")
        }
    }

    struct Counted: Codable {
        var id: Int
        init(from decoder: any Decoder) throws {
            decodings.withLock { $0 += 1 }
            id = try decoder.container(keyedBy: CodingKeys.self).decode(Int.self, forKey: .id)
        }
    }

    @Test func fewDocumentsAreDecoded() async throws {
        let store = try DocumentStore.inMemory()
        try await store.run("t seed (range(0, 5000) select id: this)")
        let found = try await store.collection("t", of: Counted.self).filter(\.id, in: 10...).sorted(
            by: \.id, descending: true
        ).first()
        #expect(found?.id == 5000)
        #expect(decodings.withLock { $0 } < 500)
    }

    struct Upgraded: Codable {
        var id: Int, version: Int, cents: Int, state: String, note: String?, name: String
        enum Old: CodingKey { case remark }

        init(from decoder: any Decoder) throws {
            let values = try decoder.container(keyedBy: CodingKeys.self)
            (id, version) = (try values.decode(Int.self, forKey: .id), try values.decode(Int.self, forKey: .version))
            cents = try values.decode(Int.self, forKey: .cents) * (version < 2 ? 100 : 1)
            state = try values.decode(String.self, forKey: .state).replacing("todo", with: "open")
            note =
                try values.decodeIfPresent(String.self, forKey: .note)
                ?? decoder.container(keyedBy: Old.self).decodeIfPresent(String.self, forKey: .remark)
            name = try values.decodeIfPresent(String.self, forKey: .name) ?? "none"
        }
    }

    @Test func aDecoderThatChangesValuesIsBelieved() async throws {
        let scratch = try Scratch([
            "t.json": """
            [{"id": 1, "version": 2, "cents": 400, "state": "open", "note": "x", "name": "none"},
             {"id": 2, "version": 1, "cents": 4, "state": "todo", "remark": "x"}]
            """
        ])
        let all = try scratch.open().collection("t", of: Upgraded.self)
        for both in [
            all.filter(\.cents, equals: 400), all.filter(\.state, equals: "open"), all.filter(\.note, equals: "x"),
            all.filter(\.name, equals: "none"),
        ] {
            #expect(try await both.count() == 2)
        }
    }

    struct Priced: Codable {
        var id: Int, title: String, cents: Int, unit: String, place: Place, at: Date
        enum Old: CodingKey { case name }

        init(from decoder: any Decoder) throws {
            let values = try decoder.container(keyedBy: CodingKeys.self)
            (id, unit) = (try values.decode(Int.self, forKey: .id), try values.decode(String.self, forKey: .unit))
            title =
                try values.decodeIfPresent(String.self, forKey: .title)
                ?? decoder.container(keyedBy: Old.self).decode(String.self, forKey: .name)
            cents = try values.decode(Int.self, forKey: .cents) * (unit == "eur" ? 100 : 1)
            place = try values.decodeIfPresent(Place.self, forKey: .place) ?? Place(city: "X")
            at = try values.decode(Date.self, forKey: .at)
        }
    }

    @Test func fallbacksHoldEachTime() async throws {
        let rows = (0..<200).map { id in
            #"{"id": \#(id), "\#(id < 150 ? "title" : "name")": "t\#(id % 150)", "cents": 5, "unit": "\#(id == 9 ? "eur" : "ct")", "#
                + (id == 190 ? "" : #""place": {}, "#) + #""at": "2020-01-01T00:00:00.000\#(400 - id)Z"}"#
        }
        let scratch = try Scratch(["t.jsonl": rows.joined(separator: "\n")])
        let all = try scratch.open().collection("t", of: Priced.self)
        for _ in 0..<3 {
            #expect(try await all.filter(\.title, equals: "t7").all().map(\.id) == [7, 157])
            #expect(try await all.filter(\.place.city, equals: "X").all().map(\.id) == [190])
            #expect(try await all.filter(\.cents, equals: 500).all().map(\.id) == [9])
            #expect(try await all.sorted(by: \.at).all().map(\.id) == (0..<200).reversed())
        }
    }

    struct Country: Codable { var code: String, name: String }
    struct City: Codable {
        var id: Int, country: String?
        enum CodingKeys: String, CodingKey {
            case id
            case country = "in"
        }
    }
    struct Located: Codable { var id: Int, country: Country? }

    @Test func keysAndRelationsAreDeclaredBeforeThereIsData() async throws {
        let store = try DocumentStore.inMemory()
        let (countries, cities) = (
            store.collection("countries", of: Country.self), store.collection("cities", of: City.self)
        )
        try await countries.setKey(\.code)
        try await cities.relate(\.country, to: countries, onDelete: .cascade)
        try await countries.save([
            Country(code: "z", name: "Zambia 10"), Country(code: "a", name: "Österreich"),
            Country(code: "y", name: "zambia 9"),
        ])
        try await cities.save([City(id: 1, country: "z"), City(id: 2, country: "a")])
        #expect(
            try await countries.sorted(by: \.name, locale: Locale(identifier: "de")).all().map(\.code) == [
                "a", "y", "z",
            ])
        let located = store.collection("cities", of: Located.self).including(\.country, from: "in")
        #expect(try await located.find(2)?.country?.name == "Österreich")
        try await countries.delete("z")
        #expect(try await cities.all().map(\.id) == [2])
    }

    @Test func aReadCanPassOverWhatDoesNotDecode() async throws {
        let scratch = try Scratch(["t.json": #"[{"id": 0, "in": 5}, {"id": 1}, {"id": 2}]"#])
        let warnings = Mutex<[String]>([])
        let cities = try scratch.open { $0.onWarning = { warning in warnings.withLock { $0.append(warning.message) } } }
            .collection("t", of: City.self)
        await #expect(throws: DecodingError.self) { try await cities.all() }
        #expect(try await cities.skippingUndecodable().sorted(by: \.id).first()?.id == 1)
        #expect(warnings.withLock { $0.count } == 1)
        #expect(try await cities.skippingUndecodable().deleteAll() == 2)
        #expect(scratch.files["t.json"] == #"[{"id": 0, "in": 5}]"#)
    }
}
