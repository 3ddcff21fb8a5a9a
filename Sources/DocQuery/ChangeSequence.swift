import DocCore
import DocEngine

/// The results of a watched query. Each loop over it has a connection of its own, for as long as the loop lasts.
struct ChangeSequence<Document: Decodable & Sendable>: AsyncSequence, Sendable {
    let queue: ConnectionQueue
    let query: String
    let arguments: DocumentStore.Arguments

    func makeAsyncIterator() -> AsyncThrowingStream<[Document], any Error>.Iterator {
        let (results, continuation) = AsyncThrowingStream.makeStream(
            of: [Document].self, bufferingPolicy: .bufferingNewest(1))
        let watching = Task {
            do {
                try await queue.twin().perform { connection in
                    try connection.watch(query, arguments) { continuation.yield($0) }
                }
            } catch {
                continuation.finish(throwing: error)
            }
        }
        continuation.onTermination = { _ in watching.cancel() }
        return results.makeAsyncIterator()
    }
}
