import DocQuery
import Foundation
import Testing

private struct Record: Codable, Equatable {
    enum Kind: Codable, Equatable {
        case plain
        case sized(byteCount: Int)
        case openURL
    }

    var _id = UUID(uuidString: "E621E1F8-C36C-495A-93FC-0C247A3E6E5F")
    var userID = UInt64.max
    var ratio = 0.1 + 0.2
    var small: Float = 0.1
    var price = Decimal(string: "12345678901234567890.01")
    var homeURL = URL(string: "https://example.com/a")
    var blob = Data([1, 2])
    var byName = ["keepCase": [1, nil]]
    var kinds = [Kind.plain, .sized(byteCount: 1), .openURL]
}

struct CodingTests {
    @Test func valuesGoThereAndBackInSnakeCase() async throws {
        let scratch = try Scratch(["t.jsonl": ""])
        let store = try scratch.open { $0.usesSnakeCase = true }
        try await store.insert([Record()], into: "t")
        #expect(
            scratch.files["t.jsonl"] == """
                {"_id":"E621E1F8-C36C-495A-93FC-0C247A3E6E5F","user_id":18446744073709551615,"ratio":0.30000000000000004,\
                "small":0.1,"price":12345678901234567890.01,"home_url":"https://example.com/a","blob":"AQI=",\
                "by_name":{"keepCase":[1,null]},"kinds":[{"plain":{}},{"sized":{"byte_count":1}},{"open_url":{}}]}

                """)
        #expect(try await store.fetch("t") == [Record()])
    }

    @Test(arguments: [
        (DocumentStore.DateStrategy.iso8601, #""2001-01-02T00:00:00.500Z""#), (.secondsSince1970, "978393600.5"),
        (.millisecondsSince1970, "978393600500"), (.secondsSince2001, "86400.5"),
    ])
    func datesFollowTheStrategy(strategy: DocumentStore.DateStrategy, text: String) async throws {
        let scratch = try Scratch(["t.jsonl": ""])
        let store = try scratch.open { $0.dates = strategy }
        let date = Date(timeIntervalSinceReferenceDate: 86400.5)
        try await store.insert([date], into: "t")
        #expect(scratch.files["t.jsonl"] == text + "\n")
        #expect(try await store.fetch("t where this == $date", ["date": date]) == [date])
    }

    @Test func whatDoesNotFitIsAnError() async throws {
        let scratch = try Scratch()
        let store = try scratch.open()
        #expect(try await store.value(of: #""2001-01-01T02:00+02:00""#) == Date(timeIntervalSinceReferenceDate: 0))
        #expect(try await store.value(of: "2.0") == 2)
        await #expect(throws: EncodingError.self) { try await store.run("$x", ["x": Double.nan]) }
        for text in ["300", "1.5", "1.0000000000000002", "\"1\"", "null", "true"] {
            await #expect(throws: DecodingError.self) { try await store.value(of: text, as: UInt8.self) }
        }
    }
}
