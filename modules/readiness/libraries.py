"""Names that come from a language, its standard library or a well-known package, not from a project."""

from __future__ import annotations

import builtins
import re
import sys

from adjudge.modules.text import words


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


PACKAGES = frozenset(sys.stdlib_module_names) | _set("""
    fmt errors context sync atomic net url strconv strings bytes bufio sort slices maps log slog testing
    httptest filepath regexp rand big sql xml template embed fs exec reflect unsafe utf8 hex sha256 tls
    x509 flag heap list rate errgroup grpc proto gin chi echo gorm pgx zap cobra assert require prometheus
    std core alloc tokio serde serde_json anyhow thiserror chrono reqwest axum tracing clap rayon futures
    hyper sqlx bevy boost absl cv eigen java javax jakarta kotlin kotlinx android androidx org springframework
    jwt bcrypt oauth2 debug runtime yaml toml viper tea lipgloss fsnotify notify bson mongo aws s3 otel
    packages pygame system microsoft np numpy pd pandas torch scipy sklearn requests httpx aiohttp pydantic fastapi flask
    django models forms sqlalchemy sa pytest click celery redis boto3 react vue express vscode node z zod
    lodash axios rxjs console promise intl object math foundation swiftui uikit activerecord activesupport
    actioncontroller actionmailer activejob activemodel rails sidekiq rspec illuminate symfony psr doctrine
""")

TYPES = frozenset(dir(builtins)) | _set("""
    String Str Int Integer Long Short Byte Float Double Boolean Bool Char Character Number Object Any Void
    Unit Nothing Self Some None Ok Err Option Optional Result Either Box Rc Arc Weak Cow Pin Cell RefCell Vec
    VecDeque List Map Set Dict Dictionary Array Tuple Pair Triple Queue Deque Stack Heap Hash Range Sequence
    Seq Iterator Iterable Collection Collections Collectors Arrays Objects Stream Flow Future Promise Task
    Thread Mutex RwLock Lock Semaphore Channel Sender Receiver Duration Instant Date Time Clock Calendar
    Period Locale Currency Decimal Numeric Rational Path Paths File Files Dir Directory Uri Guid Regex RegExp
    Pattern Matcher Random Math Console Error Exception Throwable Runnable Callable Supplier Consumer Function
    Predicate Func Action Comparable Comparator Enumerable Equatable Hashable Codable Decodable Encodable
    Identifiable Sendable Serializable Serialize Deserialize Clone Copy Debug Display Default From Into
    TryFrom AsRef Deref Drop Send Sync Sized Read Write Seek Eq Ord Fn FnMut FnOnce Formatter Literal Union
    Protocol Generic Mapping Enum Type Class Struct Record Partial Readonly Pick Omit Required Symbol Buffer
    Blob Data Span Memory Lazy Nullable Context Logger Request Response Headers Counter Generator Closure
    Timer Stopwatch Scanner View Text Image Color Button Canvas Modifier Composable Bundle Intent Activity
    Fragment Application Dispatchers Flux Mono Page Pageable Assert Test Mock Carbon Entry Offset Bytes Json
    BaseModel DataFrame Series Tensor Depends Field Annotated Awaitable PhantomData NonNull MaybeUninit
    Component Props Element Node Event Worker Pathname Tempfile Ordering Reverse Binding State Published
    malloc calloc realloc free memcpy memset memmove memcmp strlen strcmp strncmp strcpy strncpy strdup printf
    fprintf sprintf snprintf fopen fclose fread fwrite qsort clock_gettime nanosleep timespec sizeof size_t
    ssize_t time_t ptrdiff_t pid_t off_t setTimeout setInterval clearTimeout fetch parseInt parseFloat
    structuredClone useState useEffect useMemo useRef useCallback useContext useReducer listOf mapOf setOf
    emptyList buildList mutableListOf mutableMapOf withContext runBlocking static_cast make_unique make_shared
    unique_ptr shared_ptr string_view unordered_map lru_cache defaultdict namedtuple dataclass datetime
    IntEnum StrEnum IntFlag SplittableRandom StringScanner StringIO OpenStruct BroadcastChannel ConsumerRecord
    ProducerRecord MidpointRounding Surface
    BinaryHeap IpAddr SocketAddr IPAddress IPAddr InetAddress MathContext ReadonlyArray PeriodicTimer SecretStr
    IntersectionObserver ResizeObserver ProblemDetail ProblemDetails OkHttp ExoPlayer ZodError ETag
    BTreeMap BTreeSet FxHashMap SmallVec FromStr IntoIterator PartialEq PartialOrd OnceCell OnceLock PathBuf
    RunLoop AnyCancellable AnyPublisher PassthroughSubject CurrentValueSubject MainActor NavigationStack ForEach
    LazyColumn LazyRow FlowRow Column Row Scaffold LaunchedEffect SupervisorJob RecyclerView Results Task
    Mailable Notification Validator Storage Schema Blueprint Gate Rule Auth Log Cache Route Mail Http
    MultipartFile BooleanQuery TypeVar TypedDict NamedTuple QuerySet Serializer ViewSet ReactNode Zone
    ConcurrentHashMap CountDownLatch ForkJoinPool ChronoUnit RoundingMode MeterRegistry ObjectMapper
    localStorage sessionStorage innerHTML textContent addEventListener requestAnimationFrame onClick onChange
    onSubmit onCreate onDestroy onStart onStop onResume viewDidLoad useSyncExternalStore useQuery useMutation
    maxOf minOf assertThrows assertEquals assertThat created_at updated_at deleted_at no_std
    timedelta attr_reader attr_accessor has_many belongs_to before_action json_encode json_decode
""")

PRODUCTS = _set("""
    Go Python Rust Java Kotlin Swift Ruby Rails JavaScript TypeScript Scala Dart Elixir Linux Windows macOS
    iOS iPhone iPad Android Apple Google Amazon Azure Chrome Firefox Safari Docker Kubernetes Terraform Helm
    Git GitHub GitLab Jenkins Slack Jira Stripe PayPal Twilio Postgres PostgreSQL MySQL SQLite MongoDB Redis
    Kafka RabbitMQ DynamoDB Elasticsearch OpenSearch ClickHouse Prometheus Grafana Datadog Sentry OpenTelemetry
    OpenAPI GraphQL gRPC Protobuf OAuth WebSocket WebRTC Markdown Unicode Excel Parquet Django Flask FastAPI
    Pydantic SQLAlchemy Celery NumPy Pandas PyTorch React Vue Angular Express Next Jest Vitest Playwright Zod
    Spring Boot Hibernate Jackson Lombok Gradle Maven JUnit Mockito Compose Retrofit Room Ktor SwiftUI UIKit
    Combine Laravel Symfony Eloquent PHPUnit Sidekiq RSpec Tokio Serde Cargo CMake Boost OpenCV Qt Unity
    MessagePack MapStruct FluentAssertions FluentValidation AutoMapper MediatR ImageSharp WorkManager Coil
    Micrometer Guava Lucene Monolog Guzzle Pest Artisan Messenger Jupiter Polly WebForms WordPress Testcontainers
    WireMock RxJava RxSwift GoogleTest Catch2 FreeRTOS Zephyr Arduino Mongoose Prisma Tailwind Storybook ESLint
    Serilog Moq xUnit NUnit Dapper Blazor SignalR NuGet Bluetooth YouTube English French German Spanish Latin
    Monday Tuesday Wednesday Thursday Friday Saturday Sunday January February March April May June July August
    September October November December Celsius Fahrenheit I
""")

# Libraries name things from these words alone; a project's own names nearly always add one of its domain.
_GENERIC_WORDS = _set("""
    i abstract abort action active addr application argument array async atomic attribute auth background base
    basic big binary bit blocking bool bounded buf buffer buffered builder byte bytes cache callback cancellation
    char charset class client cloneable closeable collection comparer completable completion component concurrent
    configuration connection context controller converter coroutine culture data date db decimal decoder default
    dictionary directory dispatch disposable dom double duration element emitter encoder entity enumerable
    enumerator environment error event exception executor factory file float flow format formatter found fs future
    handle handler hash header helper host hosted html http id illegal immutable index info input int integer
    interface interval invalid io item iterable iterator jdbc job join jpa json key linked list listener live
    loader local lock logger mailer main map mapper memory message middleware mock model mutable name named not
    null number object observable offset only operation option options ordered output param params parse parser
    partial path pointer pool priority process property provider query queryable queue range read readable reader
    record reentrant ref repository request response rest result router runtime scheduled scope search semaphore
    serializer server service servlet session set settings shared signal slim socket sorted source span sql standard
    state status stream string system task tcp template temporary test text thread time timeout token tree type
    typed udp uint unit unsupported uri url util utils validation value view watch weak web worker writable write
    writer adapter advice annotation app assertion attributes bar bean binding block boolean box bundle channel
    check column command compat compiler constraint content cookie core cursor decorator defaults definition
    delegate descriptor diagnostic dialog digest dispatcher emit engine equality expression extension fetch
    field filter form frame function generator global graph headers health icon image initializer inject
    inspector instance interceptor io iter kind label launch layout level lifecycle limiter load log logging
    loop manager marker matcher media menu meta metadata method module mutex native navigation network node
    notification observer once paging parallel parameter parameters permission persistence pipe pipeline plugin
    predicate preferences progress promise publisher qualifier random raw reactive reference regex registry
    remote renderer resolver resource results retry route row rule runner safe schema scheduler security select
    selector sequence simple stack static storage store strict style subject subscriber supplier sync syntax
    table timer transaction transform transformer validator visitor window work wrapper analyzer entry cell
    xml year month day zone zoned vec vector group case code wait of to from as is new create get with
""")
_PLATFORM_PREFIX = re.compile(
    r"(?:NS|UI|AV|CG|CL|CM|CA|MK|MP|SK|WK|HK|UN|LP|PH|PK|CB|CN|CI|CP|NW|AT|EK|XC|HTML|SVG|URL|JSON|Q)[A-Z][a-zA-Z]"
    r"|(?:SDL|HAL|GL|gl|vk|esp|nrf|wp|preg|str|array|mb|sqlite3|curl|uv)_|[xv](?:Task|Queue|Semaphore|Timer)|i[A-Z]"
    r"|\w+(?:Kit|DB|SQL|Sharp|JS|San|Sanitizer|Compat)$|[KMGT]i?[BH]z?$"
)
_SIZED_NUMBER = re.compile(r"(?:[uU]?[iI]nt|[fF]loat|Vec|Mat)\d+\w*|pthread_\w+|\w+Async")


def is_library_name(name: str) -> bool:
    return (
        name in TYPES
        or name in PRODUCTS
        or bool(_PLATFORM_PREFIX.match(name) or _SIZED_NUMBER.fullmatch(name))
    )


def sounds_generic(name: str) -> bool:
    return _GENERIC_WORDS.issuperset(words(name))
