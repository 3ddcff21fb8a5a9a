/// The results of something that is observed, for as long as a loop over them lasts.
struct ChangeSequence<Document: Sendable>: AsyncSequence, Sendable {
    let center: ObservationCenter
    let makeFeed: @Sendable () -> Subscription<Document>

    func makeAsyncIterator() -> AsyncThrowingStream<[Document], any Error>.Iterator {
        let (results, continuation) = AsyncThrowingStream.makeStream(
            of: [Document].self, bufferingPolicy: .bufferingNewest(1))
        let feed = makeFeed()
        feed.deliver = { [weak feed] snapshot, isWhole in
            if isWhole {
                continuation.yield(snapshot.documents)
            } else if feed?.hasResult == false, (snapshot.failure as? StoreError)?.code != .malformedData {
                // A broken file may be in the middle of being saved, and is waited for.
                continuation.finish(throwing: snapshot.failure)
            }
        }
        continuation.onTermination = { [center] _ in center.remove(feed) }
        center.add(feed)
        center.queue.submit { [center] in
            center.refreshFirst(feed, on: $0)
        } finish: {
            if case .failure(let error) = $0 { continuation.finish(throwing: error) }
        }
        return results.makeAsyncIterator()
    }
}
