import DocBase
import DocCore
import DocSource

/// Sends the requests of one write. A failure says what had been done by then.
struct RESTSender {
    let fetcher: Fetcher
    let isOffline: Bool
    let monitor: Monitor

    /// Returns the documents that the server made.
    /// `done` and `total` are of the whole statement.
    func send(_ calls: [RESTCall], done: inout [String], total: Int) throws -> [Value] {
        var made: [Value] = []
        for call in calls {
            var isUnanswered = false
            do {
                try monitor.report("writing to \(call.collection.url.shown)", done: done.count, of: total, .documents)
                isUnanswered = !isOffline
                let (reply, url) = try exchange(call)
                isUnanswered = false
                guard reply.isSuccess || (reply.status == 303 && call.method == .post) else {
                    throw HTTPClient.Failure(
                        cause: "the server \(Fetcher.describe(reply, request: call.collection))",
                        code: .http(reply.status))
                }
                if call.method == .post, let sent = call.body {
                    made.append(document(in: reply, from: url, sent: sent, field: call.keyField))
                }
                done.append("\(call.method.rawValue) \(call.url.path)")
            } catch {
                throw describe(error, in: call, isUnanswered: isUnanswered, done: done, of: total)
            }
        }
        return made
    }

    /// Only 307 and 308 ask for the same request again.
    private func exchange(_ call: RESTCall) throws -> (Reply, WebAddress) {
        var url = call.url
        for _ in 0...Fetcher.redirectLimit {
            let reply = try fetcher.exchange(
                call.method.rawValue, url, headers: call.collection.headers(for: url), body: call.body?.json)
            guard reply.status == 307 || reply.status == 308, let location = reply["location"] else {
                return (reply, url)
            }
            let omitted = try call.collection.omissions(following: location, from: url)
            guard omitted.isEmpty else {
                throw HTTPClient.Failure(
                    cause: "it is redirected to another address, which would be asked without \(omitted.listed())",
                    wasConnected: false)
            }
            url = try call.collection.following(location, from: url, isNextPage: false)
        }
        throw Fetcher.tooManyRedirects
    }

    /// The new document, with the key that the reply gives it in its body, in a `data` envelope or in `Location`.
    private func document(in reply: Reply, from url: WebAddress, sent: Value, field: RESTCall.KeyField?) -> Value {
        let answer = (try? Value(parsing: reply.body.bytes(0..<reply.body.count), name: url.shown)).flatMap {
            $0.isObject ? $0 : nil
        }
        let name = field?.name ?? "id"
        if let answer, answer[name] != nil { return answer }
        if let inner = answer?["data"], inner[name] != nil, sent["data"]?[name] == nil { return inner }
        guard sent[name] == nil, let members = sent.members,
            let place = reply["location"].flatMap({ try? url.resolving($0) }),
            case let segments = place.path.split(separator: "/").suffix(2).map(String.init), segments.count == 2,
            segments[0] == Paths.name(of: url.path)
        else { return answer ?? sent }
        let text = Bytes(segments[1]).percentDecoded.string
        let key =
            field?.isText != true && Numeral(Bytes(text))?.isSpelledAsInteger == true
            ? .number(Bytes(text)) : Value(text)
        return .object(Members([(Bytes(name), key)]).merging(members))
    }

    private func describe(
        _ error: any Error, in call: RESTCall, isUnanswered: Bool, done: [String], of count: Int
    ) -> Diagnostic {
        let failure = error as? HTTPClient.Failure
        var diagnostic =
            error as? Diagnostic
            ?? Diagnostic(
                "\(call.method.rawValue) \(call.url.shown) failed: \(failure?.cause ?? "")", cause: failure?.code)
        if isUnanswered, failure?.wasConnected != false {
            diagnostic.hints.append("the server may have carried this request out; look before you repeat it")
        }

        diagnostic.hints.append(
            done.isEmpty
                ? "no earlier request had been sent"
                : "\(done.count) of \(count.counted("request")) already done: \(done.listed())")
        return diagnostic
    }
}
